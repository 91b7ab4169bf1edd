import { mkdirSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { findToolchains } from '../../system/sandbox/toolchains.ts';
import { createTempDirectory, writeFiles } from '../support/temp-files.ts';

/** The readable paths under a home with `files` and `symlinks`, for a PATH of `directories`. All are relative to it. */
function listReadPaths(directories, files, symlinks = {}) {
  const home = createTempDirectory();
  writeFiles(home, Object.fromEntries(files.map((file) => [file, ''])));
  for (const directory of directories) mkdirSync(join(home, directory), { recursive: true });
  for (const [link, target] of Object.entries(symlinks)) symlinkSync(join(home, target), join(home, link));
  const searchPath = directories.map((directory) => join(home, directory)).join(':');
  const { readPaths } = findToolchains(searchPath, home, [join(home, 'moods')]);
  return readPaths.filter((path) => path.startsWith(home)).map((path) => relative(home, path));
}

test.each([
  ['nvm', ['.nvm/v26/bin'], ['.nvm/v26/include/node/node.h'], ['.nvm/v26/bin', '.nvm/v26']],
  ['pyenv', ['.pyenv/shims'], ['.pyenv/versions/3/bin/python'], ['.pyenv/shims', '.pyenv']],
  [
    "rustup, without cargo's credentials",
    ['.cargo/bin'],
    ['.cargo/credentials.toml', '.rustup/a'],
    ['.cargo/bin', '.rustup'],
  ],
  ['~/.local/bin, without ~/.local/share', ['.local/bin'], ['.local/share/keyrings/a'], ['.local/bin']],
  ["a project's bin, without the project", ['shop/bin'], ['shop/.env'], ['shop/bin']],
  ['~/bin, without the home or ~/lib', ['bin'], ['versions/a', 'lib/a'], ['bin']],
  ['neither the home itself nor a directory in a Mood', ['.', 'moods/a/bin'], [], []],
])('PATH gives %s', (_, directories, files, expected) => {
  expect(listReadPaths(directories, files)).toEqual(expected);
});

test('a symlinked program brings its installation, or else only its file', () => {
  const files = ['venvs/tool/pyvenv.cfg', 'venvs/tool/bin/tool', 'Documents/script.sh'];
  const symlinks = { 'bin/script': 'Documents/script.sh', 'bin/tool': 'venvs/tool/bin/tool' };
  expect(listReadPaths(['bin'], files, symlinks)).toEqual(['bin', 'Documents/script.sh', 'venvs/tool']);
});

test('a program that is linked through a Mood brings nothing that the Mood points to', () => {
  const symlinks = { 'bin/tool': 'moods/a/tool', 'moods/a/tool': '.ssh/id_ed25519' };
  expect(listReadPaths(['bin', 'moods/a'], ['.ssh/id_ed25519'], symlinks)).toEqual(['bin']);
});
