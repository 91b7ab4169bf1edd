import { join } from 'node:path';
import { getErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import type { WorkspaceRef } from '../../protocol/work/work.ts';
import type { JobInput, JobResult, KeeperContext, MoodsContext } from './context.ts';

export const getWorkspaceDirectory = ({ moodsDirectory }: MoodsContext, { mood, thread }: WorkspaceRef): string =>
  thread === undefined ? join(moodsDirectory, mood) : join(moodsDirectory, mood, 'threads', thread);

/** Adds the values in the credential files of `workspace`, or of all Moods, to `context.redactor`. */
export const scanSecrets = (context: KeeperContext, workspace?: WorkspaceRef): Promise<void> =>
  context.secrets.scanDirectory(context.moodsDirectory, workspace && getWorkspaceDirectory(context, workspace));

/** Creates the directory of `workspace`. Throws if a component of its path is a file or a symlink. */
export async function createWorkspaceDirectory(context: MoodsContext, workspace: WorkspaceRef): Promise<string> {
  const directory = getWorkspaceDirectory(context, workspace);
  if (
    !(await context.fs.createParents(context.moodsDirectory, `${directory.slice(context.moodsDirectory.length + 1)}/.`))
  ) {
    throw new MagentaError('conflict', `A component of ${directory} is a file or a symlink. Move it, and try again.`);
  }
  return directory;
}

async function createAlias({ fs, moodsDirectory }: MoodsContext, mood: string, alias: string): Promise<void> {
  if (alias === mood) return;
  const path = join(moodsDirectory, alias);
  try {
    // Relative, because containers see the Moods at another path than the host does.
    await fs.createSymlink(mood, path);
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST') throw error;
    if ((await fs.readLink(path).catch(() => '')) !== mood)
      throw new Error(`${path} already exists, so it cannot become a symlink to ${mood}.`);
  }
}

/** Creates the missing directories and aliases, and removes nothing. */
export async function reconcileDirectories(
  context: MoodsContext,
  { moods }: JobInput<'reconcile'>,
): JobResult<'reconcile'> {
  const problems: { mood: string; message: string }[] = [];
  for (const { mood, aliases, threads } of moods) {
    const recordProblem = (error: unknown) => problems.push({ mood, message: getErrorMessage(error) });
    await createWorkspaceDirectory(context, { mood }).catch(recordProblem);
    for (const alias of aliases) await createAlias(context, mood, alias).catch(recordProblem);
    for (const { thread, closed } of threads)
      if (!closed) await createWorkspaceDirectory(context, { mood, thread }).catch(recordProblem);
  }
  return { problems };
}
