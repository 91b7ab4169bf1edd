// Reconciles files and directories that only root can replace.

import { chmodSync, chownSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { writeFileAtomicallySync } from '../system/atomic-write.ts';
import type { Change } from './desired-state.ts';

export interface FileSpec {
  path: string;
  mode: number;
  uid?: number;
  gid?: number;
  /** Absent for a directory. */
  content?: string;
}

export const statIfExists = (path: string) => statSync(path, { throwIfNoEntry: false });

/** Creates a directory, or writes a file atomically. It is never more permissive than `mode`. */
export function writeEntry({ path, mode, uid = 0, gid = 0, content }: FileSpec): void {
  if (content !== undefined) {
    writeFileAtomicallySync(path, content, { mode, owner: { uid, gid }, flush: true, temporarySuffix: '.part' });
    return;
  }
  mkdirSync(path, { recursive: true, mode: 0o700 });
  chownSync(path, uid, gid);
  chmodSync(path, mode);
}

/**
 * Replaces the content of the existing file at `path` with the result of `transform`, padded with spaces to the old
 * size. This allocates no disk block while the content fits the file's blocks, except on a copy-on-write file system.
 */
export function overwriteInPlace(path: string, transform: (content: string) => string): void {
  const oldContent = readFileSync(path, 'utf8');
  const content = transform(oldContent);
  const paddedContent = content + ' '.repeat(Math.max(0, Buffer.byteLength(oldContent) - Buffer.byteLength(content)));
  if (paddedContent !== oldContent) writeFileSync(path, paddedContent, { flag: 'r+', flush: true });
}

export function planEntry(spec: FileSpec): Change[] {
  const { path, mode, uid = 0, gid = 0, content } = spec;
  const stat = statIfExists(path);
  const buildChanges = (verb: string) => [{ description: `${verb} ${path}`, apply: () => writeEntry(spec) }];
  if (!stat) return buildChanges('make');
  if (content !== undefined && readFileSync(path, 'utf8') !== content) return buildChanges('update');
  return stat.uid === uid && stat.gid === gid && (stat.mode & 0o7777) === mode
    ? []
    : buildChanges('set the owner and mode of');
}
