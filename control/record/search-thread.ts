// The entry point of the search thread.
import { parentPort, workerData } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { createStatementCache } from './database.ts';
import { runSearch, type SearchParameters } from './search.ts';
import { stopMessage } from './start-thread.ts';

const database = new Database(workerData, { readonly: true });
// Each commit invalidates a reader's page cache, so a large cache would only waste memory.
database.pragma('cache_size = -2000');
const sql = createStatementCache(database);
parentPort?.on('message', (message: SearchParameters | typeof stopMessage) => {
  if (message !== stopMessage) return parentPort?.postMessage(runSearch(sql, message));
  database.close();
  parentPort?.close();
});
