// Detects changes to a Mood's own clones between two calls. It takes no lock and does not use the network.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { type Fingerprint, workLimits } from '../../protocol/work/work.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import type { FileSystem } from '../files/file-system.ts';
import { withEdits } from '../git/edits.ts';
import { readCurrentBranch, resolveCommit, splitFields } from '../git/git.ts';
import type { JobInput, JobResult, MoodsContext } from '../moods/context.ts';
import { listClones, mapReadableCheckouts } from './checkouts.ts';

/** The size and mtime of each of `paths`: listed by name up to `maxBytes`, and the rest as one digest. */
async function readFileVersions(fs: FileSystem, directory: string, paths: string[], maxBytes: number) {
  const files: [string, string][] = [];
  const rest = createHash('sha256');
  let remainingBytes = maxBytes;
  for (const path of paths) {
    const stats = await fs.findStats(join(directory, path));
    const entry: [string, string] = [path, stats ? `${stats.size} ${stats.mtimeMs}` : 'deleted'];
    remainingBytes -= Buffer.byteLength(JSON.stringify(entry));
    if (remainingBytes >= 0) files.push(entry);
    else rest.update(JSON.stringify(entry));
  }
  return { files, rest: remainingBytes < 0 ? rest.digest('hex') : undefined };
}

export async function readFingerprint(context: MoodsContext, mood: string): Promise<Fingerprint> {
  const clones = await listClones(context, mood);
  return mapReadableCheckouts(context, clones, (clone) =>
    withEdits(context, clone, async ({ git, paths }) => {
      const [head, branch, fileVersions] = await Promise.all([
        resolveCommit(git, 'HEAD'),
        readCurrentBranch(git),
        readFileVersions(context.fs, clone.path, paths, workLimits.responseBytes / 2 / clones.length),
      ]);
      return { repo: clone.repo, head, branch, ...fileVersions };
    }),
  );
}

export async function listChangesSince(
  context: MoodsContext,
  job: JobInput<'list_clone_changes'>,
): JobResult<'list_clone_changes'> {
  const changes = [];
  for (const { repo, head, branch, files, rest } of await readFingerprint(context, job.mood)) {
    const previous = job.fingerprint.find((other) => other.repo === repo);
    if (!previous) continue;
    const [before, after] = [new Map(previous.files), new Map(files)];
    // A file that is in only one side's digest cannot be compared.
    const isComparable = (path: string) => (before.has(path) || !previous.rest) && (after.has(path) || !rest);
    const differingPaths = [...before.keys(), ...after.keys()].filter((path) => before.get(path) !== after.get(path));
    const changedPaths = differingPaths.filter(isComparable);
    if (changedPaths.length === 0 && (differingPaths.length > 0 || rest !== previous.rest)) changedPaths.push('.');
    const headMoved = head !== previous.head || branch !== previous.branch;
    if (headMoved && head && previous.head) {
      const git = context.git(join(context.moodsDirectory, job.mood, repo));
      // The previous commit is missing if the clone was recreated.
      changedPaths.push(
        ...splitFields(await git(['diff-tree', '-r', '--name-only', '-z', previous.head, head]).catch(() => '')),
      );
    }
    if (headMoved || changedPaths.length > 0)
      changes.push({ repo, headMoved, files: summarizeFiles([...new Set(changedPaths)].sort()) });
  }
  return { changes };
}
