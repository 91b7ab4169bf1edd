// A temporary bare repo with a clone's objects, but none of its configuration, hooks or other text files. git can run
// in it with credentials, since a Mood can make it neither execute a command nor print a file.
import { join } from 'node:path';
import { getErrorCode } from '../../protocol/errors.ts';
import type { FileSystem } from '../files/file-system.ts';
import { ignoreNotFound } from '../files/trees.ts';
import { type Git, splitLines } from '../git/git.ts';

const objectFilePattern = /^([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+\.(pack|idx))$/;
const lfsObjectFilePattern = /^[0-9a-f]{2}\/[0-9a-f]{2}\/[0-9a-f]{64}$/;
const objectDirectoryPattern = /^(pack|[0-9a-f]{2}(\/[0-9a-f]{2})?)$/;
const objectIdPattern = /^[0-9a-f]{40,64}$/;
const linkBatchSize = 64;

/** Hard-links the regular files under `source` whose relative path matches `pattern`, or copies those that it cannot link. */
async function linkObjects(fs: FileSystem, source: string, target: string, pattern: RegExp): Promise<void> {
  async function linkObject(path: string): Promise<void> {
    const [sourcePath, targetPath] = [join(source, path), join(target, path)];
    await fs.linkFile(sourcePath, targetPath).catch(async (error) => {
      if (getErrorCode(error) === 'EEXIST' || (await fs.findStats(targetPath))) return;
      await ignoreNotFound(fs.copyFile(sourcePath, targetPath));
    });
  }
  const directories = [''];
  for (const directory of directories) {
    const paths: string[] = [];
    for (const entry of await fs.listEntries(join(source, directory))) {
      const path = join(directory, entry.name);
      if (entry.isDirectory() && objectDirectoryPattern.test(path)) directories.push(path);
      else if (entry.isFile() && pattern.test(path)) paths.push(path);
    }
    if (paths.length > 0) await fs.createDirectory(join(target, directory));
    while (paths.length > 0) await Promise.all(paths.splice(0, linkBatchSize).map(linkObject));
  }
}

interface TransferSource {
  /** Runs in the Mood's repo, inside the sandbox. */
  git: Git;
  /** The refs to copy, as patterns of `git for-each-ref`. */
  refPatterns: string[];
  /** Has the sandbox's access, since the repo names its own directories, and may write to the transfer repo. */
  fs: FileSystem;
}

/** Initializes the transfer repo at `directory`, in which `transferGit` runs. */
export async function createTransferRepo(directory: string, transferGit: Git, source: TransferSource): Promise<void> {
  const { fs, git, refPatterns } = source;
  const [layout, statistics, refs] = await Promise.all([
    git(['rev-parse', '--show-object-format', '--path-format=absolute', '--git-common-dir']),
    git(['count-objects', '-v']),
    git(['for-each-ref', '--format=%(objectname) %(refname)', ...refPatterns]),
  ]);
  const [objectFormat, commonDirectory = ''] = splitLines(layout);
  await transferGit(['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat}`, '.']);

  const alternates = statistics.matchAll(/^alternate: (.*)$/gm).map(([, path = '']) => path);
  for (const objects of [join(commonDirectory, 'objects'), ...alternates])
    await linkObjects(fs, objects, join(directory, 'objects'), objectFilePattern);
  const lfsObjects = join(commonDirectory, 'lfs/objects');
  await linkObjects(fs, lfsObjects, join(directory, 'lfs/objects'), lfsObjectFilePattern);

  const shallow = await fs.readText(join(commonDirectory, 'shallow'));
  if (shallow)
    await fs.createFile(
      join(directory, 'shallow'),
      `${splitLines(shallow)
        .filter((id) => objectIdPattern.test(id))
        .join('\n')}\n`,
    );
  if (refs) await fs.createFile(join(directory, 'packed-refs'), `${refs}\n`);
}
