import Database from 'better-sqlite3';
import { getErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { migrations } from './migrations.ts';

type Parameter = string | number | null | Record<string, string | number | null>;

/** Runs SQL, and prepares each distinct `query` once. The caller supplies the `Row` type. */
export interface Sql {
  get<Row>(query: string, ...parameters: Parameter[]): Row | undefined;
  all<Row>(query: string, ...parameters: Parameter[]): Row[];
  /** Returns the number of changed rows. */
  run(query: string, ...parameters: Parameter[]): number;
}

/** The size of the write-ahead log, in 4 kB pages, at which a checkpoint starts. */
export const maxWalPages = 10_000;
/** A checkpoint of this many pages takes about as long as a large commit. */
export const maxInlineCheckpointPages = 1000;

/** `log` and `checkpointed` in the result are page counts. The mode NOOP only reads them. */
export function runCheckpoint(database: Database.Database, mode: 'NOOP' | 'PASSIVE' | 'TRUNCATE') {
  return (database.pragma(`main.wal_checkpoint(${mode})`) as [{ busy: number; log: number; checkpointed: number }])[0];
}

export const isStorageFailure = (error: unknown): boolean =>
  /^SQLITE_(FULL|IOERR|READONLY|BUSY)/.test(getErrorCode(error) ?? '');

/** Opens or creates the database `file`, and applies the pending migrations. */
export function openDatabase(file: string): Database.Database {
  try {
    return initializeDatabase(file);
  } catch (error) {
    // Opening creates an auxiliary file, and SQLite reports a lack of space for it as an I/O error.
    if (!/^SQLITE_(FULL|IOERR)/.test(getErrorCode(error) ?? '')) throw error;
    throw new MagentaError(
      'storage_failed',
      `${file} could not be opened (${getErrorMessage(error)}). Check that its disk has room.`,
    );
  }
}

function initializeDatabase(file: string): Database.Database {
  const database = new Database(file);
  const formatVersion = Number(database.pragma('user_version', { simple: true }));
  if (formatVersion > migrations.length) {
    database.close();
    throw new MagentaError(
      'wrong_version',
      `${file} has format ${formatVersion}, and this Magenta reads up to ${migrations.length}. Upgrade Magenta to open it.`,
    );
  }
  database.pragma('journal_mode = WAL');
  // A commit returns only after it is synced to disk. On macOS, that requires fullfsync.
  database.pragma('synchronous = FULL');
  database.pragma('fullfsync = ON');
  database.pragma(`journal_size_limit = ${2 * maxWalPages * 4096}`);
  // Freed pages are zeroed, so an erased body does not remain in the file.
  database.pragma('secure_delete = ON');
  // Keeps savepoint journals in memory, so that no body is written to a temporary file.
  database.pragma('temp_store = MEMORY');
  for (const [index, migration] of migrations.entries()) {
    if (index < formatVersion) continue;
    database.transaction(() => database.exec(`${migration}; PRAGMA user_version = ${index + 1}`))();
  }
  database.exec('CREATE TEMP TABLE unindexed (seq INTEGER PRIMARY KEY, words TEXT, scope TEXT)');
  // Control is the only writer, and must never block on a reader.
  database.pragma('busy_timeout = 0');
  return database;
}

export function createStatementCache(database: Database.Database): Sql {
  const statements = new Map<string, Database.Statement>();
  function prepareStatement(query: string): Database.Statement {
    const cached = statements.get(query);
    if (cached) return cached;
    // With a bare parameter in LIMIT, or after = in a join, SQLite replans the statement on each execution.
    const statement = database.prepare(
      query.replaceAll('LIMIT ?', 'LIMIT CAST(? AS INTEGER)').replace(/ = (?=[?$])/g, ' = +'),
    );
    statements.set(query, statement);
    return statement;
  }
  return {
    get: <Row>(query: string, ...parameters: Parameter[]) =>
      prepareStatement(query).get(...parameters) as Row | undefined,
    all: <Row>(query: string, ...parameters: Parameter[]) => prepareStatement(query).all(...parameters) as Row[],
    run: (query, ...parameters) => prepareStatement(query).run(...parameters).changes,
  };
}
