import { join } from 'node:path';
import { truncateText } from '../../protocol/limits.ts';
import type { RestoredWork } from '../../protocol/work/work.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import { checkOutWithSetup } from '../git/local-setup.ts';
import { fetchFromDisk } from '../git/objects.ts';
import type { MoodsContext } from '../moods/context.ts';
import { createWorkspaceDirectory } from '../moods/directories.ts';
import { buildClone } from '../repos/checkouts.ts';
import { createCloneAtomically } from '../repos/clone.ts';
import type { Backup } from './backup-schema.ts';
import { getBackupRef, getStoreLockKey, getStorePath, readSavedSetup } from './backups.ts';
import { extractLooseFiles, looseFilesName } from './loose-files.ts';

export async function restoreBackup(context: MoodsContext, mood: string, backup: Backup): Promise<RestoredWork> {
  const { id, repo, branch, remote, content } = backup;
  const directory = await createWorkspaceDirectory(context, { mood });
  const baseName = repo.replace(/[/ ]/g, '-').replace(/^[.-]+/, '') || mood;
  const clone = buildClone(context, mood, `${truncateText(baseName, 32)}-restored-${id}`);
  await context.withLocks([clone.path, getStoreLockKey(context, mood, repo)], async () => {
    if (await context.fs.findStats(clone.path)) return;
    await createCloneAtomically(context.fs, clone, async (temporaryPath) => {
      await context.fs.createDirectory(temporaryPath);
      if (repo === looseFilesName) return extractLooseFiles(context, mood, backup, temporaryPath);
      const git = context.git(temporaryPath);
      const store = getStorePath(context, mood, repo);
      const format = `--object-format=${content.files.length === 64 ? 'sha256' : 'sha1'}`;
      await context.git(directory)(['init', '--quiet', format, `--initial-branch=${branch ?? 'main'}`, temporaryPath]);
      if (remote) await git(['remote', 'add', '--', 'origin', remote]);
      await fetchFromDisk(context, store, join(temporaryPath, '.git'), [getBackupRef(id)]);
      for (const [name, commit] of content.branches) await git(['update-ref', `refs/heads/${name}`, commit]);
      if (content.head) await git(['update-ref', ...(branch ? [] : ['--no-deref']), 'HEAD', content.head]);
      const setup = await readSavedSetup(context.fs, git, store);
      await checkOutWithSetup(context.fs, git, setup, { temporaryPath, finalPath: clone.path }, (unfilteredGit) =>
        unfilteredGit(['read-tree', '--reset', '-u', content.files]),
      );
      await git(['read-tree', '--reset', content.index]);
    });
  });
  return { repo: clone.repo, path: clone.path, files: backup.files, skipped: summarizeFiles([]) };
}
