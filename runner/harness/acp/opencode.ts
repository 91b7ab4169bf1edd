// What opencode needs beyond ACP.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runProcess } from '../../../system/run-process.ts';
import { extendSandbox } from '../../../system/sandbox/sandbox.ts';
import type { LaunchOptions } from '../harness.ts';
import { type ProgramOptions, SessionLostError } from '../harness.ts';

/** opencode's `agentInfo.name` in the ACP handshake. */
export const opencodeName = 'OpenCode';

/**
 * opencode requests permission for a change only with "ask". A subagent's requests never reach an ACP client, so it
 * would block forever, and its steps and cost would not be reported.
 */
const permissions = { edit: 'ask', bash: 'ask', task: 'deny', question: 'deny' };

/** Every ACP agent gets these variables, because it is identified only after it has started. */
export const buildOpencodeEnvironment = ({ moodHooks }: Pick<LaunchOptions, 'moodHooks'>): Record<string, string> => ({
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_PERMISSION: JSON.stringify(permissions),
  ...(!moodHooks && { OPENCODE_DISABLE_PROJECT_CONFIG: '1', OPENCODE_DISABLE_EXTERNAL_SKILLS: '1' }),
});

const pluginDirectories = ['.opencode/plugin', '.opencode/plugins'];
const configFiles = ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'];

/** A JSON unicode escape could also encode the key "plugin". */
const mayNamePlugins = (file: string): boolean =>
  statSync(file, { throwIfNoEntry: false })?.isFile() === true &&
  /"plugins?"|\\u00[67]/.test(readFileSync(file, 'utf8'));

/** Throws if `directory` or its parent has plug-ins. No setting stops opencode from importing them. */
export function assertNoPlugins(directory: string): void {
  const listCandidates = (names: string[]) =>
    [directory, dirname(directory)].flatMap((parent) => names.map((name) => join(parent, name)));
  const pluginPath =
    listCandidates(pluginDirectories).find(existsSync) ?? listCandidates(configFiles).find(mayNamePlugins);
  if (pluginPath) {
    throw new Error(
      `opencode would run the plug-ins in ${pluginPath}. Remove them, or allow them with \`moodHooks: true\` in magenta.yaml.`,
    );
  }
}

const stripAcpSubcommand = (command: string[]): string[] => command.slice(0, command.lastIndexOf('acp'));

/** Deletes session `id` from opencode's database. A missing session is not an error. */
export async function deleteOpencodeSession(
  command: string[],
  id: string,
  { env, sandbox }: Pick<ProgramOptions, 'env' | 'sandbox'>,
): Promise<void> {
  const [program = '', ...args] = stripAcpSubcommand(command);
  const options = { cwd: env.HOME, env, sandbox, stdin: 'ignore', reject: false, timeout: 60_000 } as const;
  await runProcess(program, [...args, 'session', 'delete', '--pure', id], options);
  // The deleted rows are still in the file's free pages, and in its log.
  for (const sql of ['VACUUM', 'PRAGMA wal_checkpoint(TRUNCATE)'])
    await runProcess(program, [...args, 'db', '--pure', sql], options);
}

/** Moves session `id` to `cwd` by an export to `file` and an import. A resumed session keeps its original directory. */
export async function moveOpencodeSession(
  command: string[],
  id: string,
  file: string,
  { cwd, env, sandbox, signal }: ProgramOptions,
) {
  const [program = '', ...args] = stripAcpSubcommand(command);
  const options = { cwd, env, sandbox, cancelSignal: signal, stdin: 'ignore', detached: true } as const;
  try {
    await runProcess(program, [...args, 'export', id], { ...options, stdout: { file } });
    await runProcess(program, [...args, 'import', file], {
      ...options,
      sandbox: sandbox && extendSandbox(sandbox, { readPaths: [file] }),
    });
  } catch (error) {
    throw new SessionLostError('opencode could not move its session.', { cause: error });
  } finally {
    await rm(file, { force: true });
  }
}
