// The projections of Moods and threads.

import type { Sql } from './database.ts';
import type { Projections } from './table-set.ts';

/** Makes `slug` the current slug of `mood`. Earlier slugs remain as aliases, so old URLs still resolve. */
function assignSlug(sql: Sql, mood: number, slug: string): void {
  sql.run('UPDATE moods SET slug = ? WHERE key = ?', slug, mood);
  sql.run('INSERT OR IGNORE INTO slugs VALUES (?, ?)', slug, mood);
}

function reserveThreadName(sql: Sql, mood: number, parent: number, name: string): void {
  sql.run('INSERT OR IGNORE INTO thread_names SELECT root, ?, ? FROM moods WHERE key = ?', name, mood, parent);
}

function setThreadParent(
  sql: Sql,
  mood: number,
  { parent, name, branch }: { parent: number; name: string; branch: string },
): void {
  sql.run(
    `UPDATE moods SET parent = $parent, name = $name, branch = $branch,
     (root, directory, firstPort) = (SELECT root, directory, firstPort FROM moods WHERE key = $parent) WHERE key = $mood`,
    { mood, parent, name, branch },
  );
  reserveThreadName(sql, mood, parent, name);
}

function setRepos(sql: Sql, mood: number, repos: string[]): void {
  sql.run('DELETE FROM repos WHERE mood = ?', mood);
  for (const repo of repos) sql.run('INSERT OR IGNORE INTO repos VALUES (?, ?)', mood, repo);
}

function endOperation(sql: Sql, operation: string): void {
  sql.run('DELETE FROM operations WHERE id = ?', operation);
  sql.run('UPDATE moods SET lockedBy = NULL WHERE lockedBy = ?', operation);
}

export const moodProjections = {
  mood_created(sql, mood, { slug, text, at, firstPort, thread }) {
    sql.run(
      `INSERT INTO moods (key, slug, title, root, directory, firstPort, createdAt, lastAt, origin, forkAt)
       VALUES ($mood, $slug, $text, $mood, $slug, $firstPort, $at, $at, $origin, $forkAt)`,
      {
        mood,
        slug,
        text,
        firstPort: firstPort ?? 0,
        at: Date.parse(at),
        origin: thread?.parent ?? null,
        forkAt: thread?.forkAt ?? null,
      },
    );
    assignSlug(sql, mood, slug);
    if (thread) setThreadParent(sql, mood, thread);
  },

  mood_renamed(sql, mood, { slug, text }) {
    sql.run('UPDATE moods SET title = ? WHERE key = ?', text, mood);
    assignSlug(sql, mood, slug);
  },

  mood_archived: (sql, mood, { archived }) =>
    sql.run('UPDATE moods SET archived = ? WHERE key = ?', Number(archived), mood),

  operation_started(sql, mood, { id, operation, locks }) {
    sql.run('INSERT INTO operations VALUES (?, ?, ?)', id, mood, operation.is);
    for (const key of locks) sql.run('UPDATE moods SET lockedBy = ? WHERE key = ?', id, key);
    if (operation.is === 'move')
      for (const { key, name } of operation.threads) reserveThreadName(sql, key, operation.to, name);
  },

  operation_failed: (sql, _, { operation }) => endOperation(sql, operation),

  thread_closed(sql, mood, { operation, worktrees }) {
    sql.run('UPDATE moods SET closed = 1 WHERE key = ?', mood);
    setRepos(
      sql,
      mood,
      worktrees.filter(({ removed }) => !removed).map(({ repo }) => repo),
    );
    endOperation(sql, operation);
  },

  thread_reopened(sql, mood, { operation }) {
    sql.run('UPDATE moods SET closed = 0 WHERE key = ?', mood);
    if (operation) endOperation(sql, operation);
  },

  thread_moved(sql, mood, event) {
    setThreadParent(sql, mood, event);
    assignSlug(sql, mood, event.slug);
    if (event.repos) setRepos(sql, mood, event.repos);
    endOperation(sql, event.operation);
  },

  repos_changed: (sql, mood, { repos }) => setRepos(sql, mood, repos),
  worktree_made: (sql, mood, { repo }) => sql.run('INSERT OR IGNORE INTO repos VALUES (?, ?)', mood, repo),
  worktree_removed: (sql, mood, { repo }) => sql.run('DELETE FROM repos WHERE mood = ? AND name = ?', mood, repo),
} satisfies Projections;
