// Threads, repos and saved work.

import { z } from 'zod';
import { Mood } from '../api/core.ts';
import {
  ClosedThread,
  MoveRequest,
  NewRepo,
  NewThread,
  PushResult,
  RepoSelector,
  RestoreRequest,
  Worktree,
} from '../api/threads.ts';
import { Repo, RestoredWork, SavedWorkEntry, WorkStatus } from '../work/work.ts';
import type { RouteTable } from './declaration.ts';

export const threadRoutes = {
  'POST /api/moods/:slug/threads': {
    access: 'create_mood',
    summary: 'Open a thread',
    body: NewThread,
    response: Mood,
  },
  'POST /api/moods/:slug/close': {
    access: 'manage',
    summary: 'Close a thread, once its turns have ended',
    response: ClosedThread,
  },
  'POST /api/moods/:slug/reopen': {
    access: 'manage',
    summary: 'Reopen a thread',
    response: Mood,
  },
  'POST /api/moods/:slug/move': {
    access: 'manage',
    summary: 'Move a thread, once its turns have ended',
    body: MoveRequest,
    response: Mood,
  },
  'GET /api/moods/:slug/repos': {
    access: 'manage',
    summary: "List a Mood's clones",
    response: z.object({ repos: z.array(Repo) }),
  },
  'POST /api/moods/:slug/repos': {
    access: 'run_code',
    summary: 'Clone a repo into a Mood',
    body: NewRepo,
    response: Repo,
  },
  'POST /api/moods/:slug/worktrees': {
    access: 'manage',
    summary: "Get a thread's worktree of a repo, made if need be",
    body: RepoSelector,
    response: Worktree,
  },
  'POST /api/moods/:slug/push': {
    access: 'run_code',
    summary: "Push a thread's branch",
    body: RepoSelector,
    response: PushResult,
  },
  'GET /api/moods/:slug/work': {
    access: 'manage',
    summary: "Get each repo's branch, unsaved files and diff",
    response: z.object({ work: z.array(WorkStatus) }),
  },
  'GET /api/moods/:slug/saved': {
    access: 'manage',
    summary: 'List backups and trash',
    response: z.object({ saved: z.array(SavedWorkEntry) }),
  },
  'POST /api/moods/:slug/restore': {
    access: 'manage',
    summary: 'Restore a backup, or files from the trash',
    body: RestoreRequest,
    response: RestoredWork,
  },
} as const satisfies RouteTable;
