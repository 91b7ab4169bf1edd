// Queries of the `wikilinks` table.
import type { Sql } from '../../record/database.ts';
import { maxSeq, readEventsBySeq } from '../../record/events.ts';
import { getSeqRange } from '../../record/seq-bounds.ts';

/** Reads the links to `page`, or to any page if it is undefined, newest first, each with its message. */
export function readWikilinks(sql: Sql, page: string | undefined, since: number, limit: number) {
  const rows = sql.all<{ page: string; seq: number }>(
    `SELECT page, seq FROM wikilinks WHERE seq >= ? AND at >= ? ${page === undefined ? '' : 'AND page = ?'} ORDER BY seq DESC LIMIT ?`,
    getSeqRange(sql, since, maxSeq).first,
    since,
    ...(page === undefined ? [] : [page]),
    limit,
  );
  const rowsBySeq = Map.groupBy(rows, (row) => row.seq);
  return readEventsBySeq(sql, [...rowsBySeq.keys()])
    .reverse()
    .flatMap(({ seq, id, mood, author, at, text }) =>
      (rowsBySeq.get(seq) ?? []).map((row) => ({ page: row.page, seq, id, mood, author, at, text })),
    );
}

/**
 * Lists up to 20 titles that contain `input`, from the last 10,000 links. Prefix matches come first, then the most
 * recently linked.
 */
export function listLinkedTitles(sql: Sql, input: string): string[] {
  const searchText = input.replaceAll('_', ' ').trim().toLowerCase();
  const pages = sql
    .all<{ page: string }>(
      'SELECT page FROM (SELECT page, seq FROM wikilinks ORDER BY seq DESC LIMIT 10000) GROUP BY page ORDER BY max(seq) DESC',
    )
    .map(({ page }) => page);
  const getMatchRank = (page: string) => Math.sign(page.toLowerCase().indexOf(searchText));
  return pages
    .filter((page) => getMatchRank(page) >= 0)
    .sort((a, b) => getMatchRank(a) - getMatchRank(b))
    .slice(0, 20);
}
