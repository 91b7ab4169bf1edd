// Homes and hosts for the tests of backup and restore.
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { openDatabase } from '../../control/record/database.ts';
import { runCommand } from '../support/magenta.ts';
import { findProgram } from '../support/programs.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';

/** An embedded home with an empty record and one file, in `moodDirectory`. */
export function createStoppedHome(files = {}) {
  const root = createTempDirectory();
  const home = join(root, 'magenta');
  writeFiles(home, { 'magenta.yaml': 'people: []', 'control.key': 'key', 'moods/kitchen/note.txt': 'note', ...files });
  openDatabase(join(home, 'record.db')).close();
  const run = (args, env) => runCommand(args, { ...createBareEnvironment(root), MAGENTA_HOME: home, ...env });
  return { root, home, moodDirectory: join(home, 'moods/kitchen'), run };
}

export function createEmptyHost() {
  const home = createTempDirectory();
  const config = { host: { domain: 'magenta.example.org' }, agents: [{ name: 'magent', uid: 2001 }] };
  writeFiles(home, { 'magenta.yaml': stringify(config) });
  return home;
}

export function createStoppedHost() {
  const home = createEmptyHost();
  writeFiles(home, { 'control.key': 'key', 'secrets/KEY': 'secret' });
  for (const name of ['control', 'settings', 'homes', 'moods']) mkdirSync(join(home, name));
  openDatabase(join(home, 'control/record.db')).close();
  return {
    home,
    run: (...args) => runCommand([...args, '--home', home], createBareEnvironment(createTempDirectory())),
  };
}

export const listMembers = async (backup, archiveName) =>
  (await execa('tar', ['-tf', join(backup, `${archiveName}.tar`)])).stdout.split('\n');

/** Restores `source` into a new home, and expects that to succeed. */
export async function restoreToNewHome(source, extraEnv = {}) {
  const root = createTempDirectory();
  const home = join(root, 'restored');
  const env = { ...createBareEnvironment(root), MAGENTA_HOME: home, ...extraEnv };
  const result = await runCommand(['restore', '--from', source], env);
  expect(result).toMatchObject({ exitCode: 0, stderr: '' });
  return { home, env, moodDirectory: join(home, 'moods/kitchen'), output: result.stdout };
}

/**
 * Returns environment variables with which `magenta backup` waits for `callback` each time that it is about to create
 * moods.tar. The real tar then runs. `callback` receives the number of the attempt, from 1.
 */
export async function interceptMoodsArchive(callback) {
  let attempt = 0;
  const server = createServer((_, response) => Promise.try(callback, ++attempt).finally(() => response.end()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const directory = createTempDirectory();
  const notify = `'${process.execPath}' -e 'fetch("http://127.0.0.1:${server.address().port}").then(() => {})'`;
  const script = `#!/bin/sh\ncase "$1 $2" in -cf*/moods.tar) ${notify};; esac\nexec ${findProgram('tar')} "$@"\n`;
  writeFileSync(join(directory, 'tar'), script, { mode: 0o755 });
  return { PATH: `${directory}:${createBareEnvironment(directory).PATH}` };
}
