// The two files that the router reads. The host worker writes them, so SSH works while control is down.
import { getKeyIdentity, type Person } from '../protocol/config/config.ts';
import type { HostConfig } from '../protocol/config/host.ts';
import type { SlugDestination } from '../protocol/link/host.ts';

/** sshd's only escape is \". A trailing backslash would escape the closing quote, and git drops it anyway. */
const quoteOption = (text: string): string => `"${text.replace(/\\+$/, '').replaceAll('"', '\\"')}"`;

/** Returns one line for each key of `people`. Its environment options identify the person. */
export function formatAuthorizedKeys(
  people: Person[],
  { domain, agentForwarding }: Pick<HostConfig, 'domain' | 'agentForwarding'>,
  buildEnvironment: (person: Person, key: string) => Record<string, string>,
): string {
  return people
    .flatMap((person) => {
      const { name = person.name, email = `${person.name}@${domain}` } = person.git ?? {};
      return person.keys.map((key) => {
        const options = Object.entries({
          MAGENTA_PERSON: person.name,
          GIT_AUTHOR_NAME: name,
          GIT_AUTHOR_EMAIL: email,
          GIT_COMMITTER_NAME: name,
          GIT_COMMITTER_EMAIL: email,
          ...buildEnvironment(person, key),
        }).map(([variable, value]) => `environment=${quoteOption(`${variable}=${value}`)}`);
        if (!agentForwarding) options.push('no-agent-forwarding');
        return `${options.join()} ${getKeyIdentity(key)}\n`;
      });
    })
    .join('');
}

/**
 * Replaces each line of `authorizedKeys` whose key belongs to none of `people` with spaces. All byte offsets are
 * preserved.
 */
export function blankRevokedKeys(authorizedKeys: string, people: Person[]): string {
  const keys = new Set(people.flatMap((person) => person.keys.map(getKeyIdentity)));
  const blankIfRevoked = (line: string) =>
    keys.has(line.split(' ').slice(-2).join(' ')) ? line : ' '.repeat(Buffer.byteLength(line));
  return authorizedKeys.split('\n').map(blankIfRevoked).join('\n');
}

/** Returns the names of the people who have a line in `authorizedKeys`. */
export const parseAuthorizedPeople = (authorizedKeys: string): Set<string> =>
  new Set(authorizedKeys.match(/(?<=^environment="MAGENTA_PERSON=)[^"]+/gm));

/** Returns one line for each destination: its slug, directory, first port and range of preview URLs. */
export function formatMoodTable(destinations: SlugDestination[], url: string): string {
  const { host } = new URL(url);
  return destinations
    .map(({ slug, directory, firstPort, root }) => {
      const previews = firstPort ? ` ${firstPort} https://${root}0.${host} to https://${root}9.${host}` : '';
      return `${slug} ${directory}${previews}\n`;
    })
    .join('');
}

export const parseSlugs = (table: string): string[] => table.match(/^\S+/gm) ?? [];
