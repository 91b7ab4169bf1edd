// Replaces a file by renaming a temporary file over it. No reader sees partial content, and a symlink at either path
// is replaced and not followed.
import { randomUUID } from 'node:crypto';
import { closeSync, fchmodSync, fchownSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';

interface AtomicWriteOptions {
  mode?: number;
  /** Syncs the content to disk before the rename. */
  flush?: boolean;
  /** A fixed suffix for a file with one writer, so that the next write removes what a crash left. Unique by default. */
  temporarySuffix?: string;
}

const createUniqueSuffix = (): string => `.${randomUUID()}.new`;

/** `mode` is subject to the umask. */
export async function writeFileAtomically(
  file: string,
  content: string | AsyncIterable<string>,
  { mode, flush = false, temporarySuffix }: AtomicWriteOptions = {},
): Promise<void> {
  const temporaryFile = file + (temporarySuffix ?? createUniqueSuffix());
  if (temporarySuffix) await rm(temporaryFile, { force: true });
  try {
    await writeFile(temporaryFile, content, { flag: 'wx', mode, flush });
    await rename(temporaryFile, file);
  } catch (error) {
    await rm(temporaryFile, { force: true });
    throw error;
  }
}

/** The file gets exactly `mode`, 0600 by default, and is private until it has its `owner`. */
export function writeFileAtomicallySync(
  file: string,
  content: string,
  { mode = 0o600, flush, temporarySuffix, owner }: AtomicWriteOptions & { owner?: { uid: number; gid: number } } = {},
): void {
  const temporaryFile = file + (temporarySuffix ?? createUniqueSuffix());
  if (temporarySuffix) rmSync(temporaryFile, { force: true });
  const descriptor = openSync(temporaryFile, 'wx', 0o600);
  try {
    writeFileSync(descriptor, content);
    if (owner) fchownSync(descriptor, owner.uid, owner.gid);
    fchmodSync(descriptor, mode);
    if (flush) fsyncSync(descriptor);
    renameSync(temporaryFile, file);
  } catch (error) {
    rmSync(temporaryFile, { force: true });
    throw error;
  } finally {
    closeSync(descriptor);
  }
}
