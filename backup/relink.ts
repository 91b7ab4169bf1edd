// Rewrites the absolute paths in restored files, so that nothing in the new home writes to the old one.
// git is not run, because this process may be root.
import { lchownSync, lstatSync, readFileSync, readlinkSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { getErrorMessage } from '../protocol/errors.ts';
import { type BytePath, decodePath, encodePath, resolveBytePath, scanTree } from './scan.ts';

/** The path of the Moods in the backed-up home, and in the restored one. */
export interface Relocation {
  oldPath: string;
  newPath: string;
}

const maxRewrittenBytes = 2 ** 24;
const gitDirectoryFiles = new Set(['gitdir', 'commondir', 'config', 'config.worktree']);

/** Replaces `oldPath` where it starts a path: at the start of a line, a value or a `file:` URL. */
function createPathReplacer({ oldPath, newPath }: Relocation): (text: string) => string {
  const pattern = new RegExp(`(?<=^|[\\s="]|file://)${RegExp.escape(encodePath(oldPath))}(?=/)`, 'gm');
  return (text) => text.replace(pattern, () => encodePath(newPath));
}

function rewriteFile(file: Buffer, replacePaths: (text: string) => string): void {
  if (lstatSync(file).size > maxRewrittenBytes) return;
  const text = readFileSync(file, 'latin1');
  const rewritten = replacePaths(text);
  if (rewritten !== text) writeFileSync(file, rewritten, 'latin1');
}

function rewriteSymlink(link: Buffer, replacePaths: (text: string) => string): void {
  const target = readlinkSync(link, 'latin1');
  const rewritten = replacePaths(target);
  if (rewritten === target) return;
  const { uid, gid } = lstatSync(link);
  unlinkSync(link);
  symlinkSync(Buffer.from(rewritten, 'latin1'), link);
  if (process.getuid?.() === 0) lchownSync(link, uid, gid);
}

/**
 * Rewrites the symlinks under `root`, the pointers, alternates and config of each repository at any depth, and the JSON
 * files that `isJournal` matches. Returns one message for each path that could not be rewritten.
 */
export function relinkTree(root: string, relocation: Relocation, isJournal?: (path: BytePath) => boolean): string[] {
  if (relocation.oldPath === relocation.newPath) return [];
  const { entries } = scanTree(root);
  const replacePaths = createPathReplacer(relocation);
  const escapeJson = (path: string) => JSON.stringify(path).slice(1, -1);
  const replaceJsonPaths = createPathReplacer({
    oldPath: escapeJson(relocation.oldPath),
    newPath: escapeJson(relocation.newPath),
  });
  const isGitMetadata = (path: BytePath) =>
    basename(path) === '.git' ||
    path.endsWith('/objects/info/alternates') ||
    (gitDirectoryFiles.has(basename(path)) && entries.has(join(dirname(path), 'HEAD')));

  const failures: string[] = [];
  for (const [path, { type }] of entries) {
    try {
      if (type === 'symlink') rewriteSymlink(resolveBytePath(root, path), replacePaths);
      else if (type === 'file' && isGitMetadata(path)) rewriteFile(resolveBytePath(root, path), replacePaths);
      else if (type === 'file' && isJournal?.(path)) rewriteFile(resolveBytePath(root, path), replaceJsonPaths);
    } catch (error) {
      failures.push(
        `${join(root, decodePath(path))}: May still refer to ${relocation.oldPath}: ${getErrorMessage(error)}`,
      );
    }
  }
  return failures;
}
