// Permissions of the Moods' directories, which several uids write. An explicit mode overrides a default ACL, so files
// from mktemp, cp, mv, tar and editors need repair. This module runs no git command, and follows no symlink.

import { chmodSync, chownSync, closeSync, constants, fstatSync, openSync, readlinkSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { runProcess } from '../system/run-process.ts';
import { runProcessSync } from '../system/spawn-process.ts';
import type { Change } from './desired-state.ts';
import { planEntry, statIfExists } from './files.ts';
import { moodsGroup } from './layout.ts';

const { gid } = moodsGroup;
const defaultAcl = ['default:group::rwx', `default:group:${gid}:rwx`, 'default:mask::rwx'];
const setgid = 0o2000;
/** Linux's flag for a descriptor that references a file without opening it. */
const O_PATH = 0o10000000;
const batchSize = 200;

export function planMoodsDirectory(moods: string): Change[] {
  const acl = statIfExists(moods)
    ? runProcessSync('getfacl', ['--numeric', '--absolute-names', moods]).split('\n')
    : [];
  const aclChange: Change = {
    description: `set the default ACL of ${moods}`,
    apply: () => runProcessSync('setfacl', ['--modify', defaultAcl.join(), moods]),
  };
  return [
    ...planEntry({ path: moods, gid, mode: setgid | 0o770 }),
    ...(defaultAcl.every((entry) => acl.includes(entry)) ? [] : [aclChange]),
  ];
}

/**
 * find's expression for a file or directory with the wrong group, or with fewer permissions for its group than for its
 * owner.
 */
const needsRepairExpression = [
  ...['(', '-type', 'f', '-o', '-type', 'd', ')', '(', '!', '-gid', `${gid}`, '-o', '-type', 'd', '!', '-perm', '-g+s'],
  ...[...'rwx'].flatMap((bit) => ['-o', '-perm', `-u+${bit}`, '!', '-perm', `-g+${bit}`]),
  ')',
];

/** Returns no descriptor if `path` was deleted after it was found. A symlink is not followed. */
function openPathDescriptor(path: Buffer): number[] {
  try {
    return [openSync(path, O_PATH | constants.O_NOFOLLOW)];
  } catch {
    return [];
  }
}

async function repairBatch(moods: string, paths: Buffer[]): Promise<void> {
  const descriptors = paths.flatMap(openPathDescriptor);
  try {
    const directories: string[] = [];
    for (const descriptor of descriptors) {
      const pinnedPath = `/proc/${process.pid}/fd/${descriptor}`;
      const stat = fstatSync(descriptor);
      // /proc gives the open file's real path, even if an ancestor directory was replaced with a symlink.
      if (!readlinkSync(pinnedPath).startsWith(`${moods}/`) || !(stat.isFile() || stat.isDirectory())) continue;
      if (stat.gid !== gid) chownSync(pinnedPath, -1, gid);
      chmodSync(pinnedPath, (stat.mode & 0o777) | ((stat.mode & 0o700) >> 3) | (stat.isDirectory() ? setgid : 0));
      if (stat.isDirectory()) directories.push(pinnedPath);
    }
    await (directories.length > 0
      ? runProcess('setfacl', ['--modify', defaultAcl.join(), ...directories])
      : setImmediate());
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor);
  }
}

/** Copies the owner's permissions to the group, under `directory` or by default in every Mood. */
export async function repairPermissions(moodsDirectory: string, directory = ''): Promise<void> {
  const moods = realpathSync(moodsDirectory);
  // find fails if a file is deleted during the scan, which is harmless here.
  const { stdout } = await runProcess(
    'find',
    ['-P', join(moods, directory), '-xdev', ...needsRepairExpression, '-print0'],
    {
      encoding: 'latin1',
      maxBuffer: 400_000_000,
      reject: false,
    },
  );
  const paths = stdout.split('\0').slice(0, -1);
  for (let offset = 0; offset < paths.length; offset += batchSize) {
    await repairBatch(
      moods,
      paths.slice(offset, offset + batchSize).map((path) => Buffer.from(path, 'latin1')),
    );
  }
}
