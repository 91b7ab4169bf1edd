// A plug-in's durable state: JSON documents in the record's own file, so they are part of its commits and its backups.
import { systemAuthor } from '../../protocol/events.ts';
import type {
  Collection,
  CollectionQuery,
  PluginStateReader,
  PluginTransaction,
} from '../../protocol/plugin/plugin.ts';
import type { Context } from '../context.ts';
import type { Sql } from '../record/database.ts';
import type { Transaction } from '../record/record.ts';

/** One plug-in of one agent, and the key of their Mood. */
export interface PluginBinding {
  plugin: string;
  agent: string;
  mood: number;
}

function buildSelection(mood: number, { name }: { name: string }, { tags, since }: CollectionQuery) {
  const conditions = [
    ['mood = ?', mood],
    ['collection = ?', name],
    ['tag IN (SELECT value FROM json_each(?))', tags && JSON.stringify(tags)],
    ['at >= ?', since],
  ] as const;
  const activeConditions = conditions.flatMap(([clause, value]) => (value === undefined ? [] : [{ clause, value }]));
  // Without INDEXED BY, SQLite would scan the whole collection in time order to avoid a sort.
  const index = tags ? 'plugin_state_by_tag' : 'plugin_state_by_time';
  return {
    from: `FROM plugin_state INDEXED BY ${index} WHERE ${activeConditions.map(({ clause }) => clause).join(' AND ')}`,
    values: activeConditions.map(({ value }) => value),
  };
}

export const createStateReader = (sql: Sql, mood: number): PluginStateReader => ({
  get({ name }, key) {
    const query = 'SELECT document FROM plugin_state WHERE mood = ? AND collection = ? AND key = ?';
    const row = sql.get<{ document: string }>(query, mood, name, key);
    return row && JSON.parse(row.document);
  },
  list(collection, selection = {}) {
    const { from, values } = buildSelection(mood, collection, selection);
    const { newestFirst, limit = -1, offset = 0 } = selection;
    const order = newestFirst ? 'at DESC, id DESC' : 'at, id';
    return sql
      .all<{ document: string }>(`SELECT document ${from} ORDER BY ${order} LIMIT ? OFFSET ?`, ...values, limit, offset)
      .map(({ document }) => JSON.parse(document));
  },
  count(collection, selection = {}) {
    const { from, values } = buildSelection(mood, collection, selection);
    return sql.get<{ count: number }>(`SELECT count(*) count ${from}`, ...values)?.count ?? 0;
  },
});

export const createStateWriter = (
  { record, clock, config }: Context,
  tx: Transaction,
  { plugin, agent, mood }: PluginBinding,
): PluginTransaction => ({
  ...createStateReader(tx, mood),
  put({ name, schema, tag, secret }, key, input) {
    const value = schema.parse(secret ? input : record.redactor.redactValue(input));
    tx.run(
      `INSERT INTO plugin_state (mood, collection, key, tag, at, document) VALUES (?, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET tag = excluded.tag, document = excluded.document`,
      ...[mood, name, key, tag?.(value) ?? '', Math.floor(clock.now()), JSON.stringify(value)],
    );
    return value;
  },
  remove: ({ name }, key) =>
    void tx.run('DELETE FROM plugin_state WHERE mood = ? AND collection = ? AND key = ?', mood, name, key),
  prune(collection, before, tags) {
    const { from, values } = buildSelection(mood, collection, { tags });
    tx.run(`DELETE ${from} AND at < ?`, ...values, before);
  },
  postNotice: (text) => void tx.append(mood, { kind: 'notice', author: systemAuthor, text }),
  postCard(subject, text) {
    const asks = config().people.flatMap(({ name, trusted }) => (trusted ? [name] : []));
    return tx.append(mood, { kind: 'card', author: agent, text, plugin, subject, asks }).seq;
  },
  settleCard: (target, verdict, author = systemAuthor) =>
    void tx.append(mood, { kind: 'card_settled', author, text: '', target, verdict }),
});

function isValidDocument({ schema, tag }: Collection<unknown>, row: { tag: string; document: string | null }): boolean {
  const parsed = row.document === null ? undefined : schema.safeParse(JSON.parse(row.document));
  return parsed?.success === true && (tag?.(parsed.data) ?? '') === row.tag;
}

/** Validates each document against its collection's schema. The state derives from no event, so it cannot be rebuilt. */
export function listStateFaults(
  sql: Sql,
  { plugin, agent, mood }: PluginBinding,
  collections: Collection<unknown>[],
): string[] {
  const rows = sql.all<{ collection: string; tag: string; document: string | null }>(
    'SELECT collection, tag, iif(json_valid(document), document, NULL) document FROM plugin_state WHERE mood = ?',
    mood,
  );
  return [...Map.groupBy(rows, ({ collection }) => collection)].flatMap(([name, documents]) => {
    const collection = collections.find((candidate) => candidate.name === name);
    const damagedCount = documents.filter((row) => !collection || !isValidDocument(collection, row)).length;
    return damagedCount > 0
      ? [`The ${plugin} state of ${agent} is damaged (documents in ${name}: ${damagedCount}).`]
      : [];
  });
}
