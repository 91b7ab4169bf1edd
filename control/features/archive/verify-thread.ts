// The entry point of the verify thread, which replays a copy of the log into an empty database and compares the two.
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import type Database from 'better-sqlite3';
import type { VerifyResult } from '../../../protocol/api/archive.ts';
import { getErrorCode, getErrorMessage } from '../../../protocol/errors.ts';
import type { Event } from '../../../protocol/events.ts';
import { createStatementCache, openDatabase, type Sql } from '../../record/database.ts';
import { readEvents, readEventsBySeq } from '../../record/events.ts';
import { copyRecord } from '../../record/record-file.ts';
import { flushSearchIndex } from '../../record/search.ts';
import { receiveStopMessage } from '../../record/start-thread.ts';
import type { TableSet } from '../../record/table-set.ts';

// In a worker thread, `process.exit` ends only the thread. The listener serves the asynchronous copy, and
// `exitIfStopRequested` the synchronous steps after it.
parentPort?.once('message', () => process.exit()).unref();

function exitIfStopRequested(): void {
  if (receiveStopMessage()) process.exit();
}

const { file, directory, moduleUrls }: { file: string; directory: string; moduleUrls: string[] } = workerData;
const tableSets: TableSet[] = await Promise.all(moduleUrls.map(async (url) => (await import(url)).default));
const projectedTables = tableSets.flatMap((tableSet) => tableSet.projectedTables);

/** A superseded edit has no body, so the message's current body is substituted. */
function toReplayableEvent(original: Sql, event: Event): Event {
  if (event.kind !== 'edit' || !event.erased) return event;
  const [message] = readEventsBySeq(original, [event.target]);
  return message?.kind === 'message'
    ? { ...event, text: message.text, mentions: message.mentions, links: message.links }
    : event;
}

function replayLog(original: Sql, rebuilt: Sql): number {
  let eventCount = 0;
  for (let after = 0; ;) {
    exitIfStopRequested();
    const page = readEvents(original, { after, limit: 200 });
    if (page.length === 0) return eventCount;
    for (const event of page) {
      const { seq } = event;
      const row = rebuilt.get<{ mood: number }>(
        'INSERT INTO events SELECT * FROM kept.events WHERE seq = ? RETURNING mood',
        seq,
      );
      if (event.erased) rebuilt.run("INSERT INTO bodies VALUES (?, '', '{}')", seq);
      else rebuilt.run('INSERT INTO bodies SELECT * FROM kept.bodies WHERE seq = ?', seq);
      const replayed = toReplayableEvent(original, event);
      for (const { project } of tableSets) project(rebuilt, row?.mood ?? 0, replayed);
      after = seq;
      eventCount++;
    }
    flushSearchIndex(rebuilt);
  }
}

/** `buildQuery` returns the same query for either schema. */
function compareRows(rebuilt: Sql, name: string, buildQuery: (schema: string) => string): string[] {
  exitIfStopRequested();
  const countRowsOnlyIn = (schema: string, otherSchema: string) =>
    rebuilt.get<{ rows: number }>(`SELECT count(*) rows FROM (${buildQuery(schema)} EXCEPT ${buildQuery(otherSchema)})`)
      ?.rows;
  const [missing, extra] = [countRowsOnlyIn('main', 'kept'), countRowsOnlyIn('kept', 'main')];
  return missing || extra ? [`${name} differs from the log (rows missing: ${missing}, unexplained: ${extra}).`] : [];
}

function listDifferences(rebuilt: Sql): string[] {
  const tableDifferences = projectedTables.flatMap((table) => {
    const columns = rebuilt
      .all<{ name: string }>("SELECT name FROM pragma_table_info(?, 'main')", table)
      .map(({ name }) => `"${name}"`);
    return compareRows(rebuilt, table, (schema) => `SELECT ${columns} FROM ${schema}.${table}`);
  });
  // The index is contentless, so it is compared by the positions of each term.
  for (const schema of ['main', 'kept']) {
    rebuilt.run(`CREATE VIRTUAL TABLE temp.${schema}_words USING fts5vocab(${schema}, search, instance)`);
    rebuilt.run(
      `CREATE TABLE ${schema}_sums AS SELECT term, count(*), sum(doc), sum(offset) FROM ${schema}_words GROUP BY term`,
    );
  }
  return [
    ...tableDifferences,
    ...compareRows(rebuilt, 'bodies', (schema) => `SELECT seq FROM ${schema}.bodies`),
    ...compareRows(rebuilt, 'search', (schema) => `SELECT * FROM ${schema}_sums`),
  ];
}

function verifyCopy(copy: Database.Database, rebuiltDatabase: Database.Database): VerifyResult {
  const integrityResults = copy.prepare<[], string>('PRAGMA integrity_check(10)').pluck().all();
  if (integrityResults[0] !== 'ok')
    return { events: 0, faults: integrityResults.map((line) => `The file is damaged: ${line}`) };
  rebuiltDatabase.pragma('journal_mode = OFF');
  rebuiltDatabase.pragma('synchronous = OFF');
  const rebuilt = createStatementCache(rebuiltDatabase);
  rebuilt.run('ATTACH ? AS kept', copy.name);
  const events = rebuiltDatabase.transaction(() => replayLog(createStatementCache(copy), rebuilt))();
  return { events, faults: listDifferences(rebuilt) };
}

async function rebuildAndCompare(): Promise<VerifyResult> {
  await copyRecord(file, join(directory, 'copy.db'));
  const [copy, rebuiltDatabase] = [openDatabase(join(directory, 'copy.db')), openDatabase(join(directory, 'built.db'))];
  try {
    return verifyCopy(copy, rebuiltDatabase);
  } catch (error) {
    if (isOutOfSpace(error)) throw error;
    return { events: 0, faults: [`The log cannot be replayed: ${getErrorMessage(error)}`] };
  } finally {
    rebuiltDatabase.close();
    copy.close();
  }
}

/** Running out of disk space does not indicate a damaged record. */
const isOutOfSpace = (error: unknown): boolean =>
  /^(SQLITE_FULL|ENOSPC|storage_failed)$/.test(getErrorCode(error) ?? '');

parentPort?.postMessage(
  await rebuildAndCompare().catch((error) => {
    if (!isOutOfSpace(error)) throw error;
    return 'out_of_space';
  }),
);
