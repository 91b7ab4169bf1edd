import { chmodSync, mkdirSync, renameSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { planMoodsDirectory, repairPermissions } from '../../host/mood-permissions.ts';
import { createRootTest } from '../support/host-programs.ts';
import { createTempDirectory } from '../support/temp-files.ts';

const test = createRootTest('setfacl');

function createMoodsDirectory() {
  const root = createTempDirectory();
  const moods = join(root, 'moods');
  for (const change of planMoodsDirectory(moods)) change.apply();
  mkdirSync(join(moods, 'kitchen'));
  return { root, moods };
}

const formatModeAndGid = (path) => `${(statSync(path).mode & 0o7777).toString(8)} ${statSync(path).gid}`;

test('the Moods directory is created once, and a new file in it is group-writable with any umask', async () => {
  const { moods } = createMoodsDirectory();
  expect(planMoodsDirectory(moods)).toEqual([]);
  await execa('sh', ['-c', 'umask 077; : >kitchen/file'], { cwd: moods });
  expect(formatModeAndGid(join(moods, 'kitchen/file'))).toBe('660 3000');
});

test('the group gets exactly the owner permissions for any file name, and a moved directory gets the ACL', async () => {
  const { root, moods } = createMoodsDirectory();
  const tree = join(root, 'tree');
  mkdirSync(tree, { mode: 0o700 });
  const nonUtf8Name = Buffer.from([0x2d, 0x0a, 0xff]);
  const files = [
    ['private', 0o600, '660'],
    ['object', 0o444, '444'],
    ['program', 0o4700, '770'],
    [nonUtf8Name, 0o644, '664'],
    ...Array.from({ length: 500 }, (_, index) => [`${index}`, 0o600, '660']),
  ];
  const joinBytePath = (directory, name) => Buffer.concat([Buffer.from(`${directory}/`), Buffer.from(name)]);
  for (const [name, mode] of files) {
    writeFileSync(joinBytePath(tree, name), '');
    chmodSync(joinBytePath(tree, name), mode);
  }
  const movedPath = join(moods, 'kitchen/tree');
  renameSync(tree, movedPath);

  await repairPermissions(moods, 'kitchen');
  expect(files.map(([name]) => formatModeAndGid(joinBytePath(movedPath, name)))).toEqual(
    files.map(([, , mode]) => `${mode} 3000`),
  );
  expect(formatModeAndGid(movedPath)).toBe('2770 3000');
  expect((await execa('getfacl', ['-n', movedPath])).stdout).toContain('default:group:3000:rwx');
});

test('the target of a symlink is not modified', async () => {
  const { root, moods } = createMoodsDirectory();
  const outside = join(root, 'outside');
  mkdirSync(outside, { mode: 0o700 });
  writeFileSync(join(outside, 'file'), '', { mode: 0o600 });
  symlinkSync(join(outside, 'file'), join(moods, 'kitchen/file'));
  symlinkSync(outside, join(moods, 'kitchen/directory'));
  symlinkSync(outside, join(moods, 'linked'));

  for (const directory of ['kitchen', 'linked', 'missing', undefined]) await repairPermissions(moods, directory);
  expect([formatModeAndGid(outside), formatModeAndGid(join(outside, 'file'))]).toEqual(['700 0', '600 0']);
});
