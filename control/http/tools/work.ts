// The tools at /mcp that have side effects. Each acts on the calling turn's Mood.

import { z } from 'zod';
import { RepoSelector } from '../../../protocol/api/threads.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import type { Caller } from '../../access/callers.ts';
import type { Context } from '../../context.ts';
import { getMoodByKey } from '../../moods/moods.ts';
import type { Sql } from '../../record/database.ts';
import { findRunningTurn, findTurnById, type Turn } from '../../record/turns.ts';
import { createWorktree, pushBranch, type Requester } from '../../threads/git-requests.ts';
import { requireThread } from '../../threads/threads.ts';
import { getTurnState } from '../../turns/turn-lifecycle.ts';
import { requestTools } from '../../wakes/approvals.ts';
import type { KeeperLookup } from '../../workers/workers.ts';
import { defineTool, type Tool } from '../tool.ts';

interface WorkToolsContext extends Context {
  workers: KeeperLookup;
}

function requireActive(turn: Turn | undefined): Turn {
  if (turn && getTurnState(turn) === 'running') return turn;
  throw new MagentaError('forbidden', 'This turn was stopped or has ended, so its tools can change nothing.');
}

/** Throws if the caller's turn was stopped. A tool that awaits anything calls `requireActiveTurn` again as it writes. */
export function requireCallingTurn({ record }: Context, caller: Caller) {
  if (caller.is !== 'harness') throw new MagentaError('forbidden', 'Only a turn can do this.');
  const { id } = requireActive(findRunningTurn(record.sql, caller));
  const requireActiveTurn = (sql: Sql): Turn => requireActive(findTurnById(sql, id));
  const requester: Requester = { author: caller.agent, mayRunSetup: true, isInTurn: true };
  return { mood: getMoodByKey(record.sql, caller.mood), requester, requireActiveTurn };
}

export const createWorkTools = (context: WorkToolsContext): Record<string, Tool> => ({
  ask_for_tools: defineTool({
    description:
      'Ask for your full tools, when looking is not enough. If a trusted person approves, you are woken with them.',
    access: 'ask_for_tools',
    input: z.object({
      request: z
        .string()
        .trim()
        .min(1)
        .max(2000)
        .describe('Exactly what you would do. This text is what they approve.'),
    }),
    async run({ request }, caller) {
      const { requireActiveTurn } = requireCallingTurn(context, caller);
      await context.record.write((tx) => requestTools(tx, requireActiveTurn(tx), request));
      return { asked: 'Your request is shown in the Mood. End your turn.' };
    },
  }),

  worktree: defineTool({
    description: "In a thread: get the path of the thread's worktree of a repo, which is made the first time.",
    access: 'use_full_tools',
    input: RepoSelector,
    run({ repo }, caller) {
      const { mood, requester } = requireCallingTurn(context, caller);
      return createWorktree(context, context.workers, requireThread(mood), repo, requester);
    },
  }),

  push_branch: defineTool({
    description: "In a thread: push the commits of the thread's branch, and get the link that opens a pull request.",
    access: 'use_full_tools',
    input: RepoSelector,
    run({ repo }, caller) {
      const { mood, requester } = requireCallingTurn(context, caller);
      return pushBranch(context, context.workers, requireThread(mood), repo, requester);
    },
  }),
});
