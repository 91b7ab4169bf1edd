// Moves files, as root, into a directory that other users can write. It replaces no entry, and follows no symlink.
import { closeSync, constants, lstatSync, openSync, readdirSync, renameSync } from 'node:fs';

interface MergeOptions {
  /** Whether directories with the same name are merged. Git clones never are. */
  merge?: boolean;
  /** Names that are treated as already in use. */
  reserved?: string[];
}

/** File names are bytes, which need not be UTF-8. Latin-1 strings represent them losslessly. */
const toPathBuffer = (path: string): Buffer => Buffer.from(path, 'latin1');
const lstatIfExists = (path: string) => lstatSync(toPathBuffer(path), { throwIfNoEntry: false });
const isMergeable = (path: string): boolean => !!lstatIfExists(path)?.isDirectory() && !lstatIfExists(`${path}/.git`);

function moveEntriesRecursively(
  sourceDirectory: string,
  targetDirectory: string,
  { merge, reserved = [] }: MergeOptions,
  relativePrefix: string,
): [string, string][] {
  const descriptor = openSync(toPathBuffer(targetDirectory), constants.O_DIRECTORY | constants.O_NOFOLLOW);
  // This path refers to the open directory, even if one of its ancestors is replaced.
  const pinnedPath = `/proc/self/fd/${descriptor}`;
  try {
    const names = readdirSync(toPathBuffer(sourceDirectory), 'latin1');
    return names.flatMap((name): [string, string][] => {
      const source = `${sourceDirectory}/${name}`;
      if (merge && isMergeable(source) && isMergeable(`${pinnedPath}/${name}`)) {
        return moveEntriesRecursively(source, `${pinnedPath}/${name}`, { merge }, `${relativePrefix}${name}/`);
      }
      let targetName = name;
      for (let count = 1; reserved.includes(targetName) || lstatIfExists(`${pinnedPath}/${targetName}`); count++) {
        targetName = `${name}.adopted${count > 1 ? `-${count}` : ''}`;
      }
      renameSync(toPathBuffer(source), toPathBuffer(`${pinnedPath}/${targetName}`));
      return targetName === name
        ? []
        : [[`${toPathBuffer(relativePrefix + name)}`, `${toPathBuffer(relativePrefix + targetName)}`]];
    });
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Moves the entries of `sourceDirectory` into `targetDirectory`. Returns the old and new relative path of each entry
 * that was renamed because of a collision.
 */
export function moveDirectoryEntries(
  sourceDirectory: string,
  targetDirectory: string,
  options: MergeOptions,
): [string, string][] {
  const toLatin1 = (path: string) => Buffer.from(path).toString('latin1');
  return moveEntriesRecursively(toLatin1(sourceDirectory), toLatin1(targetDirectory), options, '');
}
