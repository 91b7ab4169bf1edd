// Handles the requests that a runner makes for the directory of a turn. Control forwards each to the Mood's keeper.
import { MagentaError } from '../../protocol/errors.ts';
import type { CallHandlers } from '../../protocol/link/link.ts';
import type { runnerReports } from '../../protocol/link/runner.ts';
import type { Context } from '../context.ts';
import { getMoodByKey, type ThreadRow } from '../moods/moods.ts';
import { getAgentTurn } from '../turns/runner-reports.ts';
import { getTurnState } from '../turns/turn-lifecycle.ts';
import type { KeeperLookup } from '../workers/workers.ts';
import { createWorktree, reportCloneChanges } from './git-requests.ts';
import { requireThread } from './threads.ts';

type RunnerRequestHandlers = Pick<
  CallHandlers<typeof runnerReports>,
  'directory_missing' | 'open_worktree' | 'read_fingerprint' | 'compare_clones'
>;

export function createRunnerRequestHandlers(
  context: Context,
  workers: KeeperLookup,
  agent: string,
): RunnerRequestHandlers {
  const { sql } = context.record;

  function getWritableThread(turnId: string): ThreadRow {
    const turn = getAgentTurn(sql, agent, turnId);
    if (turn.tier !== 'full' || getTurnState(turn) === 'ended')
      throw new MagentaError('forbidden', 'Only a running full-tier turn may do this.');
    return requireThread(getMoodByKey(sql, turn.mood));
  }

  return {
    async directory_missing({ turn }) {
      const { key, root } = getMoodByKey(sql, getAgentTurn(sql, agent, turn).mood);
      const keeper = workers.getKeeper(key);
      await keeper.waitUntilConnected();
      await keeper.reconcile([root]);
    },
    open_worktree: ({ turn, repo }) =>
      createWorktree(context, workers, getWritableThread(turn), repo, {
        author: agent,
        mayRunSetup: true,
        isInTurn: true,
      }),
    read_fingerprint({ turn }) {
      const { key, directory } = getWritableThread(turn);
      return workers.getKeeper(key).request('read_fingerprint', { mood: directory });
    },
    compare_clones: ({ turn, fingerprint }, id) =>
      reportCloneChanges(context, workers, getWritableThread(turn), fingerprint, { id, turn }),
  };
}
