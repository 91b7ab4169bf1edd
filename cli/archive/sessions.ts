// Locates Claude Code's session transcripts.
import { globSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { SessionId } from '../../protocol/api/archive.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { createCursor, readJsonLines } from './json-lines.ts';
import { isWakePrompt } from './transcript-lines.ts';

/**
 * Returns the directory that has one subdirectory per working directory, each with `<session>.jsonl` and `<session>/`.
 */
export const getProjectsDirectory = (env: NodeJS.ProcessEnv): string =>
  join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), '.claude'), 'projects');

/**
 * Returns whether a person typed the last prompt in `file`. An embedded agent stores its sessions in its own home, so
 * this excludes only those that have not moved there yet, and are still among the owner's.
 */
async function isAtTerminal(file: string): Promise<boolean> {
  let isTypedByPerson = false;
  for await (const line of readJsonLines(createCursor(file), true)) {
    if (typeof line !== 'string' && line.type === 'user' && !line.toolUseResult && !line.isMeta)
      isTypedByPerson = !isWakePrompt(line.promptSource, JSON.stringify(line.message) ?? '');
  }
  return isTypedByPerson;
}

/**
 * Resolves `idOrPath` to a transcript. The default is the most recently modified terminal session of the working
 * directory.
 */
export async function resolveTranscriptFile(idOrPath: string | undefined): Promise<string> {
  const cwd = getProjectsDirectory(process.env);
  const globProjects = (pattern: string) => globSync(pattern, { cwd }).map((path) => join(cwd, path));
  if (idOrPath) {
    if (statSync(idOrPath, { throwIfNoEntry: false })?.isFile()) return resolve(idOrPath);
    const [file] = SessionId.safeParse(idOrPath).success ? globProjects(`*/${idOrPath}.jsonl`) : [];
    if (file) return file;
    throw new MagentaError('not_found', `There is no session ${idOrPath}. In Claude Code, /status shows its id.`);
  }
  const candidateFiles = globProjects(`${process.cwd().replace(/[^A-Za-z0-9]/g, '-')}/*.jsonl`);
  for (const file of candidateFiles.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs))
    if (await isAtTerminal(file)) return file;
  throw new MagentaError(
    'not_found',
    `Claude Code has no session in ${process.cwd()}. Send it a first prompt there, or name a session by its id or file.`,
  );
}
