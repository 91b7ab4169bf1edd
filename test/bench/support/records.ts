// Prepares the small and the large record, and starts a server on either.
import { hash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { agents, people, writeHistory } from './history.ts';
import { startMagenta } from './magenta.ts';

const cacheDirectory = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'magenta', 'records');

/**
 * The large record is cached under the digest of the small one, which is written in every run. So it is regenerated
 * whenever the schema, a projection, the generator or the date changes.
 */
export async function prepareRecords(scope) {
  const small = join(scope.directory('records'), 'small.db');
  await writeHistory(small, 10_000);
  const large = join(cacheDirectory, `${hash('sha256', readFileSync(small)).slice(0, 16)}.db`);
  if (!existsSync(large)) {
    console.error(`Writing a record of 1,000,000 events to ${large}`);
    mkdirSync(cacheDirectory, { recursive: true });
    for (const staleFile of readdirSync(cacheDirectory)) rmSync(join(cacheDirectory, staleFile));
    await writeHistory(`${large}.unfinished`, 1_000_000);
    renameSync(`${large}.unfinished`, large);
  }
  return { small, large };
}

/** Creates a home directory with a copy of `recordFile`. */
export async function createHomeWithRecord(scope, recordFile) {
  const home = scope.directory(basename(recordFile, '.db'));
  copyFileSync(recordFile, join(home, 'record.db'));
  // Otherwise the server's first fsync would wait for the whole copy.
  const copy = await open(join(home, 'record.db'));
  await copy.sync().finally(() => copy.close());
  return home;
}

/** Configures the record's people and agents. The agents respond only to mentions, so no background turn runs. */
export const startInHome = (scope, home, { script, keys = {} } = {}) =>
  startMagenta(scope, {
    home,
    script,
    people: people.slice(1).map((name) => ({ name, keys: keys[name] })),
    agents: agents.map((name) => ({ name })),
    settings: { listening: 'mentions', summaries: false },
  });
