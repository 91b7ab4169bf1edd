import type { WebSocket } from 'ws';
import { MagentaError } from '../../protocol/errors.ts';
import { systemAuthor } from '../../protocol/events.ts';
import { keeperJobs, keeperReports } from '../../protocol/link/keeper.ts';
import { type CallHandlers, type CallInput, type CallOutput, Link } from '../../protocol/link/link.ts';
import { type WorkspaceRef, workLimits } from '../../protocol/work/work.ts';
import { type Context, runInBackground } from '../context.ts';
import { getMoodByKey, listDescendantThreads, type MoodRow } from '../moods/moods.ts';

type Jobs = typeof keeperJobs;

/** How long a request waits for a keeper that is starting or restarting. */
const connectTimeoutMs = 10_000;

export const getWorkspaceRef = (mood: MoodRow): WorkspaceRef => ({
  mood: mood.directory,
  thread: mood.parent === null ? undefined : mood.name,
});

/** Control's end of the link to the keeper. */
export class Keeper {
  readonly link: Link<Jobs, typeof keeperReports>;
  readonly #context: Context;
  readonly #connectionWaiters = new Set<() => void>();
  /** One entry for each subscriber to a Mood's `work_changed` signal. */
  readonly #watches = new Set<{ mood: number }>();

  constructor(context: Context, handlers: CallHandlers<typeof keeperReports>) {
    this.#context = context;
    this.link = new Link(keeperJobs, keeperReports, handlers);
  }

  connect(socket: WebSocket): void {
    const rootsQuery = 'SELECT root FROM moods GROUP BY root ORDER BY max(lastAt)';
    this.link.attach(socket);
    runInBackground(
      this.#context,
      this.reconcile(this.#context.record.sql.all<{ root: number }>(rootsQuery).map(({ root }) => root)),
    );
    this.renewWatches();
    for (const resolveWaiter of this.#connectionWaiters) resolveWaiter();
    this.#connectionWaiters.clear();
  }

  /** Resolves once the keeper is connected, or rejects after `connectTimeoutMs`. Call it before changing any state. */
  async waitUntilConnected(): Promise<void> {
    if (this.link.online) return;
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.#connectionWaiters.add(resolve);
    const cancel = this.#context.clock.after(connectTimeoutMs, () => {
      this.#connectionWaiters.delete(resolve);
      reject(
        new MagentaError(
          'worker_offline',
          'The keeper, which manages the directories of Moods, is not connected. Run `magenta doctor`.',
        ),
      );
    });
    await promise.finally(cancel);
  }

  /** Calls `job` for a waiting client. Unlike `link.call`, it rejects if the keeper does not connect in time. */
  async request<K extends keyof Jobs>(job: K, input: CallInput<Jobs, K>): Promise<CallOutput<Jobs, K>> {
    if (!this.link.online) await this.waitUntilConnected();
    return this.link.call(job, input);
  }

  /** Makes the directories, symlinks and threads of the root Moods `roots` match the record. */
  async reconcile(roots: number[]): Promise<void> {
    const { record } = this.#context;
    const rows = roots.map((key) => getMoodByKey(record.sql, key));
    const moods = rows.map((root) => ({
      mood: root.directory,
      aliases: record.sql
        .all<{ slug: string }>('SELECT slug FROM slugs WHERE mood = ? AND slug != ?', root.key, root.directory)
        .map(({ slug }) => slug),
      // The directory of a locked thread may already have been moved.
      threads: listDescendantThreads(record.sql, root)
        .filter(({ lockedBy }) => lockedBy === null)
        .map(({ name, branch, closed }) => ({ thread: name, branch, closed: closed === 1 })),
    }));
    const { problems } = await this.link.call('reconcile', { moods });
    for (const { mood, message } of problems) {
      const root = rows.find(({ directory }) => directory === mood);
      if (root)
        await record.write((tx) => tx.append(root.key, { kind: 'notice', author: systemAuthor, text: message }));
    }
  }

  /** Makes the keeper report changes to the files of `mood`, until the returned function is called. */
  watchWorkspace(mood: number): () => void {
    const entry = { mood };
    this.#watches.add(entry);
    this.renewWatches();
    return () => {
      this.#watches.delete(entry);
      this.renewWatches();
    };
  }

  renewWatches(): void {
    if (!this.link.online) return;
    const keys = [...new Set([...this.#watches].map(({ mood }) => mood))].slice(-workLimits.watchedWorkspaces);
    runInBackground(
      this.#context,
      this.link.call('watch_work', {
        workspaces: keys.map((key) => getWorkspaceRef(getMoodByKey(this.#context.record.sql, key))),
      }),
    );
  }
}
