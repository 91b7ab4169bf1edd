import { join } from 'node:path';
import { containerPaths, settingsFiles, workbenchUser } from '../../host/layout.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { suggestSlugs } from '../../router/suggestions.ts';
import { parseSlugs } from '../../router/tables.ts';
import { readFileIfExists } from '../home.ts';
import { printLine, stripControlCharacters } from '../terminal.ts';

/** The block matches the router's login alone, so that `ssh root@<name>` still reaches the host's own sshd. */
export function printSshConfig(address: string, options: { name?: string; port: number }): void {
  const domain = URL.parse(address.includes('://') ? address : `https://${address}`)?.hostname ?? '';
  const { name = domain.split('.')[0], port } = options;
  if (![domain, name].every((word) => /^\w[\w.-]*$/.test(word ?? ''))) {
    throw new MagentaError(
      'bad_request',
      "Give the host's domain, such as hunter.example.org, and a name of one word.",
    );
  }
  printLine(`Match user ${workbenchUser.name} originalhost ${[...new Set([name, domain])].join()}
  HostName ${domain}
  Port ${port}
  RequestTTY yes`);
}

/** Called by route.sh when `word` is neither a slug nor a command. */
export function reportUnknownMood(word: string): void {
  const suggestions = suggestSlugs(
    word,
    parseSlugs(readFileIfExists(join(containerPaths.settings, settingsFiles.moods)) ?? ''),
  );
  const advice =
    suggestions.length > 0 ? `Did you mean ${suggestions.join(' or ')}?` : '`magenta mood list` shows the Moods.';
  console.error(`magenta: "${stripControlCharacters(word)}" is neither a Mood nor a command. ${advice}`);
  process.exitCode = 127;
}
