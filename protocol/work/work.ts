// The schemas of repos, worktrees and saved work. The keeper redacts free text, but not names and paths.
import { z } from 'zod';

export const workLimits = {
  /** Paths in one list. A longer list is truncated, and its `count` stays exact. */
  listedFiles: 200,
  diffCharacters: 300_000,
  /** The size of a response's JSON. Diffs and file lists are truncated further until it fits. */
  responseBytes: 2 * 1024 * 1024,
  /** Backups and trash entries in one list. The newest are listed. */
  listedSavedEntries: 3000,
  /** The depth below a Mood or a thread to which repos are found and backed up. */
  repoDepth: 8,
  /** A larger untracked file is left out of backups and wip commits. It is never deleted. */
  snapshotFileBytes: 100 * 1024 * 1024,
  /** Moods whose directories are watched for manual clones. In the rest, the next job or hourly check detects them. */
  watchedMoods: 500,
  watchedWorkspaces: 100,
  retentionDays: 30,
  setupMinutes: 15,
} as const;

/** Returns the first of `name`, `name-2`, `name-3` and so on for which `isTaken` is false. */
export function findUnusedName(name: string, isTaken: (candidate: string) => boolean): string {
  let candidate = name;
  for (let suffix = 2; isTaken(candidate); suffix++) candidate = `${name}-${suffix}`;
  return candidate;
}

/** Valid as a path segment, and as a DNS label even with a digit appended. */
export const Slug = z.string().regex(/^[a-z0-9]([a-z0-9-]{0,60}[a-z0-9])?$/);

/** A thread's directory under `<mood>/threads/`. */
export const ThreadName = z.string().regex(/^[a-z0-9][a-z0-9.-]{0,199}$/);

/** A clone's directory in its Mood. */
export const RepoName = z
  .string()
  .regex(/^(?![.-]|threads$)[^/\p{Cc}]{1,100}$/iu, 'use one plain directory name, other than "threads"')
  // File systems allow 255 bytes, and git appends to the name.
  .refine((name) => new TextEncoder().encode(name).length <= 240, 'use a shorter name, of at most 240 bytes');

export const Branch = z
  .string()
  .regex(/^(?!.*(\.\.|\.lock(\/|$)|\.(\/|$)))(?=.{1,240}$)[a-z0-9][\w.-]*(\/[a-z0-9][\w.-]*)*$/, 'not a branch name');

/** A root Mood, by its directory's name, or one of its threads. */
export const WorkspaceRef = z.object({ mood: Slug, thread: ThreadName.optional() });
export type WorkspaceRef = z.infer<typeof WorkspaceRef>;

export const ThreadRef = z.object({
  mood: Slug,
  thread: ThreadName,
  /** An existing local or remote branch of this name is reused, so the name must not collide with a person's branch. */
  branch: Branch,
  /** For a nested thread. In a repo that has it, the thread's branch starts there and is compared with it. */
  parentBranch: Branch.optional(),
});
export type ThreadRef = z.infer<typeof ThreadRef>;

export const FileSummary = z.object({ count: z.number(), paths: z.array(z.string()) });
export type FileSummary = z.infer<typeof FileSummary>;

export const Repo = z.object({
  name: z.string(),
  path: z.string(),
  /** The URL, without credentials. */
  remote: z.string().optional(),
  /** Absent when HEAD is detached. */
  branch: z.string().optional(),
});
export type Repo = z.infer<typeof Repo>;

/** The result of the `setup` command in the repo's `.magenta.yaml`. The worktree is usable in every case. */
export const SetupResult = z.discriminatedUnion('outcome', [
  /** There is no command, or it has already run. */
  z.object({ outcome: z.literal('none') }),
  /** The caller lacks the permission. The command runs for the next caller that has it. */
  z.object({ outcome: z.literal('skipped'), command: z.string() }),
  z.object({ outcome: z.literal('ran'), command: z.string() }),
  /** `output` is the tail of the command's output, or the file's validation error. */
  z.object({ outcome: z.literal('failed'), command: z.string().optional(), output: z.string() }),
]);
export type SetupResult = z.infer<typeof SetupResult>;

/** A reason that a worktree cannot be removed. */
export const RemovalBlocker = z.discriminatedUnion('kind', [
  /** Changed, staged and untracked files, and edits behind assume-unchanged or skip-worktree. */
  z.object({ kind: z.literal('unsaved_edits'), files: FileSummary }),
  z.object({ kind: z.literal('unpushed_commits'), branch: z.string(), count: z.number(), hasRemote: z.boolean() }),
  /** Commits that no branch reaches. `git branch <name> <commit>` preserves them. */
  z.object({ kind: z.literal('detached_commits'), commit: z.string(), count: z.number() }),
  z.object({ kind: z.literal('stashes'), count: z.number() }),
  /** Submodules or nested repos that have uncommitted changes or unpushed commits. */
  z.object({ kind: z.literal('nested_repos'), files: FileSummary }),
  z.object({
    kind: z.literal('in_progress'),
    operation: z.enum(['rebase', 'merge', 'cherry-pick', 'revert', 'bisect']),
  }),
  z.object({ kind: z.literal('fetch_failed'), message: z.string() }),
  z.object({ kind: z.literal('in_use'), pids: z.array(z.number()) }),
  /** The directory is not a worktree of a clone in this Mood, or git, the backup or the trash failed. */
  z.object({ kind: z.literal('failed'), message: z.string() }),
]);
export type RemovalBlocker = z.infer<typeof RemovalBlocker>;

export const WorktreeCloseResult = z.object({
  repo: z.string(),
  removed: z.boolean(),
  /** Empty if `removed`. */
  reasons: z.array(RemovalBlocker),
  /** Set if the removed worktree had ignored files. `id` is the input of `restore`. */
  trash: z.object({ id: z.string(), savedTo: z.string(), files: FileSummary }).optional(),
});
export type WorktreeCloseResult = z.infer<typeof WorktreeCloseResult>;

export const SavedWorkId = z
  .string()
  .regex(/^\d{8}-\d{6}-[0-9a-f]{6}$/, 'expected an id such as 20270102-163000-a1b2c3');

/** A backup, or an entry of the trash. */
export const SavedWorkEntry = z.object({
  id: SavedWorkId,
  kind: z.enum(['backup', 'trash']),
  cause: z.enum(['hourly', 'close', 'move', 'repair']),
  /** Milliseconds since 1970. */
  at: z.number(),
  thread: z.string().optional(),
  /**
   * For a nested repo, its path, such as `app/vendor/lib`. Likewise for a repo elsewhere in the Mood's directory, which
   * is itself `.`.
   */
  repo: z.string(),
  branch: z.string().optional(),
  /** Unsaved files in a backup, ignored files in the trash. */
  files: FileSummary,
  /** Commits that were on no remote. */
  commits: z.number(),
});
export type SavedWorkEntry = z.infer<typeof SavedWorkEntry>;

export const RestoredWork = z.object({
  repo: z.string(),
  path: z.string(),
  /** Set when the files went into this thread's worktree. */
  thread: z.string().optional(),
  files: FileSummary,
  /** Files whose paths already exist. They remain at `savedTo`. */
  skipped: FileSummary,
  savedTo: z.string().optional(),
});
export type RestoredWork = z.infer<typeof RestoredWork>;

export const WorkStatus = z.object({
  repo: z.string(),
  path: z.string(),
  branch: z.string().optional(),
  /** The ref that `ahead`, `behind` and `diff` compare with: a worktree's base branch, or a clone's upstream. */
  base: z.string().optional(),
  ahead: z.number(),
  behind: z.number(),
  /** Commits that were on no remote at the last fetch. */
  unpushed: z.number(),
  unsaved: FileSummary,
  /** A unified diff from the merge base to the working tree, including untracked files. */
  diff: z.string(),
  diffCut: z.boolean(),
  /** Changed env files and private keys, which `diff` leaves out. */
  withheld: FileSummary,
});
export type WorkStatus = z.infer<typeof WorkStatus>;

/** Opaque to control. */
export const Fingerprint = z.array(
  z.object({
    repo: RepoName,
    head: z.string().regex(/^[0-9a-f]*$/),
    branch: z.string().optional(),
    files: z.array(z.tuple([z.string(), z.string()])),
    /** A digest of the uncommitted files that exceed the limit of `files`. */
    rest: z.string().optional(),
  }),
);
export type Fingerprint = z.infer<typeof Fingerprint>;
