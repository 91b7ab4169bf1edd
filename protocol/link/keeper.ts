// The calls between control and the keeper. A failed job rejects with a MagentaError whose message can be shown to
// users.
import { z } from 'zod';
import { DesiredPreview, PreviewLog } from '../api/previews.ts';
import {
  Branch,
  FileSummary,
  Fingerprint,
  Repo,
  RepoName,
  RestoredWork,
  SavedWorkEntry,
  SavedWorkId,
  SetupResult,
  Slug,
  ThreadName,
  ThreadRef,
  WorkStatus,
  WorkspaceRef,
  WorktreeCloseResult,
  workLimits,
} from '../work/work.ts';
import { defineCall } from './link.ts';

/** An idempotency key: unique to each requested close or move, and equal in each retransmission. */
const OperationId = z.string().regex(/^[\w-]{1,100}$/);

const DesiredMood = z.object({
  mood: Slug,
  /** Later slugs. Each becomes a symlink to the directory. */
  aliases: z.array(Slug).default([]),
  /** All of its threads, nested ones too. An open one has a directory; a closed one is rechecked each hour. */
  threads: z.array(z.object({ thread: ThreadName, branch: Branch, closed: z.boolean() })).default([]),
});

/** Every job is idempotent: control resends the jobs that a restarted keeper had not answered. */
export const keeperJobs = {
  /**
   * The full desired state of `moods`, the most recently active last. Other Moods are unchanged, and nothing is
   * removed. A name collision is reported in `problems`, and does not stop the other Moods.
   */
  reconcile: defineCall(
    z.object({ moods: z.array(DesiredMood) }),
    z.object({ problems: z.array(z.object({ mood: Slug, message: z.string() })) }),
  ),

  /**
   * Requires `shell`, because `url` may be a path on the keeper's disk. `name` defaults to the last segment of `url`. A
   * repo that requires a credential is cloned only if `confirmed`, which control sets when the person has confirmed or
   * the Moods are not public. A repeated `url` returns the existing clone.
   */
  clone: defineCall(
    z.object({ mood: Slug, url: z.string().max(2000), name: RepoName.optional(), confirmed: z.boolean() }),
    z.discriminatedUnion('outcome', [
      z.object({ outcome: z.literal('cloned'), repo: Repo, existed: z.boolean() }),
      z.object({ outcome: z.literal('needs_confirmation') }),
    ]),
  ),

  list_repos: defineCall(z.object({ mood: Slug }), z.object({ repos: z.array(Repo) })),

  /** Creates the thread's worktree of `repo` if it does not exist. Resolves once any set-up command has exited. */
  open_worktree: defineCall(
    ThreadRef.extend({ repo: RepoName, mayRunSetup: z.boolean() }),
    z.object({ path: z.string(), branch: z.string(), created: z.boolean(), copied: FileSummary, setup: SetupResult }),
  ),

  /**
   * Pushes the worktree's current branch, never with force. Requires `shell`, because it runs the repo's pre-push hook.
   */
  push: defineCall(
    ThreadRef.extend({ repo: RepoName }),
    z.object({
      branch: z.string(),
      remote: z.string(),
      /** The URL for opening a pull request, if the remote printed one or is a known service. */
      pullRequest: z.string().optional(),
      /** Uncommitted files, which were not pushed. */
      unsaved: FileSummary,
    }),
  ),

  /** Closes one thread, not its sub-threads. Its branches, and the files outside its worktrees, are kept. */
  close: defineCall(
    ThreadRef.extend({ operation: OperationId }),
    z.object({ worktrees: z.array(WorktreeCloseResult) }),
  ),

  /** Recreates each worktree that has ignored files in the trash, and restores those files. */
  reopen: defineCall(ThreadRef, z.object({ restored: z.array(RestoredWork) })),

  /**
   * Atomically moves `threads`, including closed ones, between two root Moods. `as` is the directory's new name.
   * Control stores each `branch` of the result, which differs from the input if that name was taken.
   */
  move: defineCall(
    z.object({
      operation: OperationId,
      from: Slug,
      to: Slug,
      threads: z.array(z.object({ thread: ThreadName, branch: Branch, as: ThreadName })).min(1),
    }),
    z.object({
      threads: z.array(
        z.object({
          /** The new name. */
          thread: z.string(),
          directory: z.string(),
          branch: z.string(),
          worktrees: z.array(
            z.object({
              repo: z.string(),
              path: z.string(),
              /** Uncommitted changes were committed. */
              wip: z.boolean(),
              /** New branches, for commits that had been left on a detached HEAD. */
              recovered: z.array(z.string()).optional(),
            }),
          ),
        }),
      ),
      /** The repos that were cloned into `to`. */
      cloned: z.array(z.string()),
    }),
  ),

  /** Backups and trash of a Mood and its threads, or of one thread, newest first. */
  list_saved_work: defineCall(WorkspaceRef, z.object({ saved: z.array(SavedWorkEntry) })),

  /**
   * Never overwrites a file. A backup becomes a new clone in the Mood. Trash is restored into its thread's worktree, so
   * control must reopen the `thread` of the result if it is closed, or hourly maintenance trashes the files again. The
   * trash of `lockedThreads`, which are being closed or moved, is refused.
   */
  restore: defineCall(
    z.object({ mood: Slug, id: SavedWorkId, lockedThreads: z.array(ThreadName).default([]) }),
    RestoredWork,
  ),

  /** Runs the hourly maintenance now: creates backups, rechecks closed threads, and deletes expired entries. */
  run_maintenance: defineCall(z.object({})),

  /** A thread's worktrees, or a Mood's clones. For key devices only. Uses no network. */
  read_work_status: defineCall(
    WorkspaceRef.extend({ parentBranch: Branch.optional() }),
    z.object({ work: z.array(WorkStatus) }),
  ),

  /** The workspaces whose work is being viewed. Replaces the previous list, so send it on each connection too. */
  watch_work: defineCall(z.object({ workspaces: z.array(WorkspaceRef).max(workLimits.watchedWorkspaces) })),

  /** All previews that must be running. Resolves once the others have exited. `relay` is the relay's port. */
  sync_previews: defineCall(z.object({ previews: z.array(DesiredPreview) }), z.object({ relay: z.number() })),

  /** Lists the visitors that have an open WebSocket through the relay, by the ids that control assigned. */
  list_visitors: defineCall(z.object({}), z.object({ visitors: z.array(z.string()) })),
  disconnect_visitors: defineCall(z.object({ visitors: z.array(z.string()) })),

  read_preview_log: defineCall(z.object({ id: z.string() }), PreviewLog),

  /** Reads a file under a Mood's directory as base64, for a turn to post. */
  read_media: defineCall(z.object({ mood: Slug, path: z.string().max(4096) }), z.object({ data: z.string() })),

  /** Call before a thread's turn, and pass the result to `list_clone_changes` after it. */
  read_fingerprint: defineCall(z.object({ mood: Slug }), z.object({ fingerprint: Fingerprint })),

  /**
   * Lists the Mood's own clones whose files, HEAD or branch changed since `fingerprint`. Ignored files are excluded.
   */
  list_clone_changes: defineCall(
    z.object({ mood: Slug, fingerprint: Fingerprint }),
    z.object({ changes: z.array(z.object({ repo: z.string(), headMoved: z.boolean(), files: FileSummary })) }),
  ),
};

export const keeperReports = {
  /** Sent with `cast`, at most a few times a second. `phase` is git's own, such as "Receiving objects". */
  clone_progress: defineCall(z.object({ mood: Slug, name: z.string(), phase: z.string(), percent: z.number() })),

  /**
   * All clones in a Mood, sent when the list changes for any reason and after the keeper restarts. With `thread`, the
   * clones that the thread has worktrees of, sent after one of them was renamed.
   */
  repos_changed: defineCall(WorkspaceRef.extend({ repos: z.array(z.string()) })),

  /** The hourly check removed a worktree that a close had kept. */
  worktree_removed: defineCall(z.object({ mood: Slug, thread: ThreadName, worktree: WorktreeCloseResult })),

  maintenance_finished: defineCall(z.object({})),

  preview_ready: defineCall(z.object({ id: z.string() })),

  /** The preview exited without being stopped. `reason` is its exit status, or why it could not start. */
  preview_exited: defineCall(z.object({ id: z.string(), reason: z.string() })),

  /** Sent with `cast` for a watched workspace: the result of `read_work_status` may have changed. */
  work_changed: defineCall(WorkspaceRef),
};
