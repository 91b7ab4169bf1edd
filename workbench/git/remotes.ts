import { fileURLToPath } from 'node:url';
import { MagentaError } from '../../protocol/errors.ts';
import { type Git, splitLines } from './git.ts';

/** A path on this disk, or a repo on a host. */
export type Remote = { path: string; scheme: 'file' } | { path: string; scheme: string; host: string };

const hostNamePattern = /^(\[[0-9a-f:]+\]|\w[\w.-]*)$/i;

function parseFileUrl(url: URL): Remote | undefined {
  try {
    return parseRemote(fileURLToPath(url));
  } catch {
    // `url` has a host, an invalid escape, or an escaped slash.
    return undefined;
  }
}

function parseRemote(text: string): Remote | undefined {
  if (/\p{Cc}/u.test(text)) return undefined;
  if (text.startsWith('/')) return { scheme: 'file', path: text };
  const scp = text.includes('://') ? null : /^(?:\w[\w.-]*@)?(\w[\w.-]*):([\w~/.][\w~/.+@-]*)$/.exec(text);
  if (scp?.[1] && scp[2]) return { scheme: 'ssh', host: scp[1].toLowerCase(), path: scp[2] };
  const url = /^(https?|ssh|git|file):\/\/[^\s\\?#]+$/.test(text) ? URL.parse(text) : null;
  if (!url) return undefined;
  if (url.protocol === 'file:') return parseFileUrl(url);
  if (!hostNamePattern.test(url.hostname) || !/^(\w[\w.-]*)?$/.test(url.username)) return undefined;
  return { scheme: url.protocol.slice(0, -1), host: url.hostname.toLowerCase(), path: url.pathname };
}

/** Keeps an SSH user such as `git`, which is not a secret. */
const stripCredentials = (url: string): string =>
  url.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/^(\w+:\/\/[^/:@]*):[^/]*@/, '$1@');

/** Accepts only forms that git cannot parse as an option or a remote helper. The error omits `url`. */
export function requireRemote(url: string): Remote {
  if (stripCredentials(url) !== url) {
    throw new MagentaError(
      'bad_request',
      "Leave the user name and password out of the URL, since all in the Mood could read them. Set the keeper's git token instead.",
    );
  }
  const remote = parseRemote(url);
  if (remote) return remote;
  throw new MagentaError(
    'bad_request',
    'That is not the address of a repo. Use https://host/owner/repo, git@host:owner/repo, or an absolute path.',
  );
}

/** Undefined unless `url` has one of the forms that `requireRemote` accepts. */
export const findRemote = (url: string): Remote | undefined =>
  stripCredentials(url) === url ? parseRemote(url) : undefined;

export const getRepoPath = ({ path }: Remote): string => path.replace(/^\/+|\/*(\.git)?\/*$/g, '');

/** Equal for the HTTPS and the SSH address of one repo. */
export function getRemoteKey(url: string): string {
  const remote = parseRemote(stripCredentials(url));
  return remote ? `${'host' in remote ? remote.host : ''}/${getRepoPath(remote)}` : url;
}

/** A clone's remotes as they are configured, origin first. */
export async function listRemotes(git: Git): Promise<{ name: string; url: string }[]> {
  const output = await git(['config', '--local', '--get-regexp', '^remote\\..*\\.url$'], { optional: true });
  const remotes = new Map<string, string>();
  for (const line of splitLines(output)) {
    const [, name = '', url = ''] = /^remote\.(\S+)\.url (.*)$/.exec(line) ?? [];
    if (name && !remotes.has(name)) remotes.set(name, stripCredentials(url));
  }
  return [...remotes]
    .map(([name, url]) => ({ name, url }))
    .sort((a, b) => Number(b.name === 'origin') - Number(a.name === 'origin'));
}

/** The pull request URL in `pushOutput`, or else the one that the forge at `url` is known to use. */
export function findPullRequestUrl(url: string, branch: string, pushOutput: string): string | undefined {
  const printedUrl = /^remote:.*?(https?:\/\/\S+\/(?:pulls?|pull-requests|merge_requests|compare)\/\S+)/m.exec(
    pushOutput,
  );
  if (printedUrl?.[1]) return stripCredentials(printedUrl[1]);
  const remote = parseRemote(url);
  if (!remote || !('host' in remote)) return undefined;
  const repoUrl = `${remote.scheme.startsWith('http') ? new URL(url).origin : `https://${remote.host}`}/${getRepoPath(remote)}`;
  const encodedBranch = encodeURIComponent(branch);
  const path = encodedBranch.replaceAll('%2F', '/');
  if (remote.host.startsWith('github.')) return `${repoUrl}/pull/new/${path}`;
  if (remote.host.startsWith('gitlab.'))
    return `${repoUrl}/-/merge_requests/new?merge_request%5Bsource_branch%5D=${encodedBranch}`;
  if (/^(codeberg|gitea|forgejo)\./.test(remote.host)) return `${repoUrl}/compare/${path}`;
  return remote.host === 'bitbucket.org' ? `${repoUrl}/pull-requests/new?source=${encodedBranch}` : undefined;
}
