// The list of all that was erased. The record holds it, and a file beside the record holds a copy that outlives a restore.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Sql } from './database.ts';
import { Fingerprint } from './secret-fingerprints.ts';

const ErasureEntry = z.discriminatedUnion('kind', [
  /** The event with the id `target` was deleted, or an edit replaced its text. */
  z.object({ id: z.string(), kind: z.literal('event'), author: z.string(), target: z.string() }),
  z.object({ id: z.string(), kind: z.literal('secret'), author: z.string(), fingerprints: z.array(Fingerprint) }),
]);
export type ErasureEntry = z.infer<typeof ErasureEntry>;

export const getErasureFile = (recordFile: string): string => join(dirname(recordFile), 'erasures.jsonl');

export function insertErasure(sql: Sql, entry: ErasureEntry): void {
  sql.run(
    'INSERT OR IGNORE INTO erasures (id, kind, entry) VALUES (?, ?, ?)',
    entry.id,
    entry.kind,
    JSON.stringify(entry),
  );
}

export const hasErasure = (sql: Sql, id: string): boolean =>
  sql.get('SELECT 1 FROM erasures WHERE id = ?', id) !== undefined;

export const listFingerprints = (sql: Sql): Fingerprint[] =>
  sql
    .all<{ entry: string }>("SELECT entry FROM erasures WHERE kind = 'secret'")
    .flatMap(({ entry }): Fingerprint[] => JSON.parse(entry).fingerprints);

/** Skips a line that is not a valid entry: a crash or a full disk can truncate one, and the next append repeats it. */
export function readErasureFile(file: string): ErasureEntry[] {
  if (!existsSync(file)) return [];
  return readFileSync(file, 'utf8')
    .split('\n')
    .filter(Boolean)
    .flatMap((line) => {
      try {
        return [ErasureEntry.parse(JSON.parse(line))];
      } catch {
        return [];
      }
    });
}

/**
 * Returns a function that appends the record's new entries to `file`, and syncs it. `fileEntries` are those that it
 * already holds. If a call throws, the next one appends the same entries.
 */
export function createErasureFileWriter(sql: Sql, file: string, fileEntries: ErasureEntry[]): () => void {
  const existingIds = new Set(fileEntries.map(({ id }) => id));
  let lastPosition = 0;
  return () => {
    const rows = sql.all<{ position: number; id: string; entry: string }>(
      'SELECT position, id, entry FROM erasures WHERE position > ? ORDER BY position',
      lastPosition,
    );
    // Each line starts with its separator, so a truncated line never merges with the next.
    const lines = rows.filter(({ id }) => !existingIds.has(id)).map(({ entry }) => `\n${entry}`);
    if (lines.length > 0) appendFileSync(file, lines.join(''), { mode: 0o600, flush: true });
    lastPosition = rows.at(-1)?.position ?? lastPosition;
    existingIds.clear();
  };
}
