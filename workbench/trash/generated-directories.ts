import { join } from 'node:path';
import { generatedDirectoryChecks } from '../../protocol/work/generated-directories.ts';
import { readPointer } from '../git/pointers.ts';
import type { MoodsContext } from '../moods/context.ts';

/** Deletes each generated directory, such as `node_modules`, in which git tracks nothing, from the worktree at `root`. */
export async function removeGeneratedDirectories(context: MoodsContext, root: string): Promise<void> {
  async function visitDirectory(directory: string, outerRepoPath: string): Promise<void> {
    const entries = await context.fs.listEntries(directory);
    const names = entries.map(({ name }) => name);
    const repoPath = names.includes('.git') ? directory : outerRepoPath;
    for (const { name } of entries.filter((entry) => entry.isDirectory() && entry.name !== '.git')) {
      const path = join(directory, name);
      const isGenerated = generatedDirectoryChecks.get(name);
      if (!isGenerated) await visitDirectory(path, repoPath);
      else if (isGenerated(await context.fs.listNames(path), names) && !(await hasTrackedFiles(repoPath, path)))
        await context.fs.removeTree(path);
    }
  }
  async function hasTrackedFiles(repoPath: string, path: string): Promise<boolean> {
    const gitDirectory = (await readPointer(context.fs, join(repoPath, '.git'))) ?? join(repoPath, '.git');
    const git = context.git(repoPath, { GIT_DIR: gitDirectory, GIT_WORK_TREE: repoPath });
    return (await git(['--literal-pathspecs', 'ls-files', '--', path], { maxOutputLength: 4096 })) !== '';
  }
  await visitDirectory(root, root);
}
