// The owner's git configuration may hold credentials, so a sandbox gets a file with only the keys that affect content.
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { writeFileAtomically } from '../../system/atomic-write.ts';
import { pickBaseEnvironment } from '../../system/environment.ts';
import { spawnProcess } from '../../system/spawn-process.ts';
import { type Home, readFileIfExists } from '../home.ts';

const exportedKeys =
  '^(filter\\..*|core\\.(autocrlf|eol|excludesfile|attributesfile)|init\\.defaultbranch|user\\.(name|email))$';

/** Keys whose value is a file, with the file's default name under `$XDG_CONFIG_HOME/git`. */
const defaultFiles = { 'core.excludesfile': 'ignore', 'core.attributesfile': 'attributes' };

async function readOwnerConfig(): Promise<Map<string, string>> {
  const git = spawnProcess('git', ['config', '--null', '--get-regexp', exportedKeys], {
    cwd: '/',
    env: pickBaseEnvironment(process.env),
  });
  // Without git there is no output, and `magenta doctor` reports it.
  git.on('error', () => {});
  const entries = (await text(git.stdout)).matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g);
  return new Map(entries.map(([, key = '', value = 'true']) => [key, value]));
}

const quoteValue = (value: string) => `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function formatEntry([key, value]: [string, string]): string {
  const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
  return `[${section}${subsection === undefined ? '' : ` ${quoteValue(subsection)}`}]\n\t${name} = ${quoteValue(value)}\n`;
}

/** Writes only a change, so that a restart needs no free disk space. */
async function updateFile(file: string, content: string): Promise<void> {
  if (readFileIfExists(file) !== content) await writeFileAtomically(file, content);
}

/** Writes `home.sandboxGitConfig`, with copies of the owner's global ignore and attributes files beside it. */
export async function exportGitConfig(home: Home): Promise<void> {
  const directory = dirname(home.sandboxGitConfig);
  const [config] = await Promise.all([readOwnerConfig(), mkdir(directory, { recursive: true })]);
  const defaultDirectory = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git');
  for (const [key, name] of Object.entries(defaultFiles)) {
    const source = config.get(key)?.replace(/^~/, homedir) || join(defaultDirectory, name);
    await updateFile(join(directory, name), readFileIfExists(source) ?? '');
    config.set(key, join(directory, name));
  }
  const entries: [string, string][] = [['include.path', '/etc/gitconfig'], ...config];
  await updateFile(home.sandboxGitConfig, entries.map(formatEntry).join(''));
}
