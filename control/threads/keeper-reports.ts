// Handles the keeper's reports on repos. The keeper identifies a Mood or a thread by its directory.
import { MagentaError } from '../../protocol/errors.ts';
import { type Signal, systemAuthor } from '../../protocol/events.ts';
import type { keeperReports } from '../../protocol/link/keeper.ts';
import type { CallHandlers } from '../../protocol/link/link.ts';
import type { WorkspaceRef } from '../../protocol/work/work.ts';
import type { Context } from '../context.ts';
import { getMoodBySlug, listRepoNames, type MoodRow } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { findEventById } from '../record/events.ts';
import { formatClosedWorktree, formatList } from './notice-text.ts';

export function getMoodByWorkspace(sql: Sql, { mood, thread }: WorkspaceRef): MoodRow {
  const root = getMoodBySlug(sql, mood);
  const row = thread ? sql.get<MoodRow>('SELECT * FROM moods WHERE root = ? AND name = ?', root.key, thread) : root;
  if (!row) throw new MagentaError('not_found', `${root.slug} has no thread in threads/${thread}.`);
  return row;
}

export function createKeeperReportHandlers(
  { record }: Context,
  sendSignal: (mood: number, sendSignal: Signal) => void,
): Omit<CallHandlers<typeof keeperReports>, `preview_${string}` | 'maintenance_finished'> {
  return {
    clone_progress({ mood, name, phase, percent }) {
      const { key, slug } = getMoodByWorkspace(record.sql, { mood });
      sendSignal(key, { kind: 'clone_progress', mood: slug, repo: name, phase, percent });
    },

    work_changed(workspace) {
      const { key, slug } = getMoodByWorkspace(record.sql, workspace);
      sendSignal(key, { kind: 'work_changed', mood: slug });
    },

    repos_changed: ({ repos, ...workspace }) =>
      record.write((tx) => {
        const { key } = getMoodByWorkspace(tx, workspace);
        const storedRepos = listRepoNames(tx, key);
        const addedRepos = repos.filter((repo) => !storedRepos.includes(repo));
        const removedRepos = storedRepos.filter((repo) => !repos.includes(repo));
        if (addedRepos.length === 0 && removedRepos.length === 0) return;
        const changes = [
          addedRepos.length > 0 && `Cloned here: ${formatList(addedRepos)}.`,
          removedRepos.length > 0 && `No longer here: ${formatList(removedRepos)}.`,
        ];
        const text = workspace.thread
          ? `A clone was renamed. This thread's worktrees keep their paths, and now belong to ${formatList(repos)}.`
          : changes.filter(Boolean).join(' ');
        tx.append(key, { kind: 'repos_changed', author: systemAuthor, text, repos });
      }),

    worktree_removed: ({ worktree, ...workspace }, id) =>
      record.write((tx) => {
        if (findEventById(tx, id)) return;
        const event = { id, author: systemAuthor, text: formatClosedWorktree(worktree), repo: worktree.repo };
        tx.append(getMoodByWorkspace(tx, workspace).key, { kind: 'worktree_removed', ...event });
      }),
  };
}
