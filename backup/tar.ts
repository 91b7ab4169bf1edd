// Runs GNU tar or bsdtar.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { withFreeSpaceMonitor } from './disk-space.ts';
import { createProgramError, runProgram } from './programs.ts';
import type { BytePath } from './scan.ts';

/** Messages about files that are in use, which the caller detects by scanning, and tar's closing summary. */
const ignoredMessage =
  /changed as we read it|removed before we read it|socket ignored|cannot archive sockets|File shrank by|^tar: \.\/.*: Cannot (open|stat|savedir|readlink): No such file|Exiting with failure status due to previous errors|Error exit delayed/;

const unreadablePathMessage =
  /^tar: \.\/.*: (Cannot (open|stat|savedir|readlink)|Read error at|Couldn't (visit|open))|Can't open/;

/** Errors that are caused by one member, unlike a full or read-only disk. */
const unextractablePathMessage =
  /^(tar: )?\.\/.*(name too long|Invalid argument|Illegal byte sequence|multibyte or wide character|File exists|Not a directory|Is a directory|Directory not empty|Cannot mknod.*|Cannot hard link.*No such file or directory)$/;

interface TarRun {
  args: string[];
  directory: string;
  /** GNU tar reads these from its environment. bsdtar rejects them as arguments, and behaves so by default. */
  gnuOptions: string;
  /** Matches the errors after which tar continues with the next path. */
  pathError: RegExp;
  cancelSignal?: AbortSignal;
}

/** Resolves with the messages that match `pathError`, and throws on any other error. */
async function runTar({ args, directory, gnuOptions, pathError, cancelSignal }: TarRun): Promise<string[]> {
  const env = { ...process.env, LC_ALL: 'C', TAR_OPTIONS: gnuOptions, COPYFILE_DISABLE: '1' };
  const { hasFailed, hasExited, errorLines } = await runProgram('tar', args, { env, cancelSignal });
  if (!hasFailed) return [];
  const messages = errorLines.filter((line) => !ignoredMessage.test(line));
  const fatalMessages = messages.filter((line) => !pathError.test(line));
  if (!hasExited || fatalMessages.length > 0) throw createProgramError('tar', fatalMessages);
  return messages.map((line) => line.replace(/^(tar: )?(\.\/)?/, () => `${directory}/`));
}

/** tar splits an exclusion file at line breaks and trims each line, so a path with either cannot be listed. */
const formatExclusions = (paths: BytePath[]): string =>
  paths
    .filter((path) => !/[\r\n]|\s$/.test(path))
    .map((path) => `./${path.replace(/[*?[\]\\]/g, '\\$&')}\n`)
    .join('');

/**
 * Adds `members` of `directory` to `archive`. Of two members with one path, the later is extracted. tar recurses by
 * itself, because it then follows no symlink below `directory`. Resolves with one message for each unreadable path.
 */
export async function addToArchive(
  archive: string,
  directory: string,
  { members = ['.'], excludedPaths = [] }: { members?: string[]; excludedPaths?: BytePath[] },
): Promise<string[]> {
  const exclusionFile = `${archive}.excluded`;
  writeFileSync(exclusionFile, formatExclusions(excludedPaths), 'latin1');
  const mode = existsSync(archive) ? '-rf' : '-cf';
  const args = [mode, archive, '--numeric-owner', '-X', exclusionFile, '-C', directory, '--', ...members];
  return withFreeSpaceMonitor(dirname(archive), (cancelSignal) =>
    runTar({ args, directory, gnuOptions: '--sparse --no-unquote', pathError: unreadablePathMessage, cancelSignal }),
  ).finally(() => rmSync(exclusionFile));
}

/** Resolves with one message for each member that could not be extracted. */
export function extractArchive(archive: string, directory: string, preservesOwners: boolean): Promise<string[]> {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const args = ['-xpf', archive, preservesOwners ? '--numeric-owner' : '--no-same-owner', '-C', directory];
  // An appended member may belong in a read-only directory that was extracted earlier.
  return runTar({ args, directory, gnuOptions: '--delay-directory-restore', pathError: unextractablePathMessage });
}
