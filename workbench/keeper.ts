import { mkdir, realpath } from 'node:fs/promises';
import { CronJob } from 'cron';
import type { GitIdentity } from '../protocol/config/git-identity.ts';
import { getErrorMessage, isDiskFull, MagentaError } from '../protocol/errors.ts';
import { type ControlConnection, connectToControl } from '../protocol/link/connect.ts';
import { keeperJobs, keeperReports } from '../protocol/link/keeper.ts';
import { type CallHandlers, Link } from '../protocol/link/link.ts';
import { workLimits } from '../protocol/work/work.ts';
import { SecretStore } from '../redaction/secret-store.ts';
import { type Environment, pickBaseEnvironment } from '../system/environment.ts';
import { isWithin } from '../system/paths.ts';
import { buildNoProxyVariables } from '../system/proxy-bypass.ts';
import { deriveRelayToken } from '../system/relay.ts';
import type { Confinement } from '../system/sandbox/sandbox.ts';
import { ignoreNotFound } from './files/trees.ts';
import { runMaintenance } from './maintenance.ts';
import type { KeeperContext } from './moods/context.ts';
import { getWorkspaceDirectory, reconcileDirectories, scanSecrets } from './moods/directories.ts';
import { createLocks } from './moods/locks.ts';
import { readMedia } from './moods/media.ts';
import { moveThreads, recoverMoves } from './move/move.ts';
import { startPreviews } from './previews/previews.ts';
import { startRelay } from './previews/relay.ts';
import { listClones } from './repos/checkouts.ts';
import { cloneRepo, describeRepo, listRemoteUrls } from './repos/clone.ts';
import { listChangesSince, readFingerprint } from './repos/fingerprint.ts';
import { listManagedCheckouts } from './repos/managed-checkouts.ts';
import { pushBranch } from './repos/push.ts';
import { sanitizeResponse } from './sanitize-response.ts';
import { openGitAccess } from './transport/git-access.ts';
import { recoverTrash } from './trash/trash.ts';
import { closeThread } from './worktrees/close.ts';
import { listSavedWork, reopenThread, restoreSavedWork } from './worktrees/restore.ts';
import { readWorkStatus } from './worktrees/status.ts';
import { watchRepos, watchWork } from './worktrees/watch.ts';
import { openWorktree } from './worktrees/worktrees.ts';

export interface KeeperOptions extends ControlConnection {
  moodsDirectory: string;
  /** Persistent storage outside the Moods, for the trash, backups and journals. */
  stateDirectory: string;
  /** Without a token or a deploy key, git uses what the keeper's user has set up. */
  git?: GitIdentity;
  /** Further values to redact. The git token always is. */
  secrets?: string[];
  /** By default the process's own. Only what git and a shell need is passed on. */
  environment?: Environment;
  /** For git in a Mood's repos, set-up commands and previews. Undefined in a container, and with `sandbox: false`. */
  confinement?: Confinement;
  /** The cron expression for maintenance. By default, hourly. */
  schedule?: string;
  now?(): number;
  /** Where the relay to previews listens. By default, any free port on loopback. */
  previews?: { address: string; port: number };
}

type Jobs = CallHandlers<typeof keeperJobs>;

async function createKeeperContext(options: KeeperOptions): Promise<Omit<KeeperContext, 'reportWorktrees'>> {
  const { git: identity = {}, secrets = [], log, now = Date.now } = options;
  await mkdir(options.moodsDirectory, { recursive: true });
  await mkdir(options.stateDirectory, { recursive: true, mode: 0o700 });
  const [moodsDirectory, stateDirectory] = await Promise.all([
    realpath(options.moodsDirectory),
    realpath(options.stateDirectory),
  ]);
  for (const path of [stateDirectory, identity.deployKey && (await ignoreNotFound(realpath(identity.deployKey)))]) {
    if (path && isWithin(moodsDirectory, path)) {
      throw new MagentaError('bad_config', `${path} is inside the Moods, where agents could read it. Move it out.`);
    }
  }
  const secretStore = new SecretStore(log);
  secretStore.addConfiguredValues(identity.token ? [...secrets, identity.token] : secrets);
  const { redactor } = secretStore;
  const { confinement } = options;
  const environment = pickBaseEnvironment(options.environment ?? process.env);
  const { fs, git, transport } = await openGitAccess({
    moodsDirectory,
    stateDirectory,
    identity,
    environment,
    confinement,
    redactor,
    listExistingUrls: (fs, createGit) => listRemoteUrls(fs, moodsDirectory, createGit),
  });
  const commandEnvironment = confinement?.env ?? environment;
  return {
    moodsDirectory,
    stateDirectory,
    fs,
    git,
    transport,
    environment: { ...commandEnvironment, ...buildNoProxyVariables(commandEnvironment, options.server) },
    sandbox: confinement?.sandbox,
    withLocks: createLocks(),
    redactor,
    secrets: secretStore,
    log,
    now,
  };
}

/** Starts the worker that does all directory and git work. `close` waits for the jobs that are running. */
export async function startKeeper(options: KeeperOptions): Promise<{ close(): Promise<void> }> {
  const context: KeeperContext = {
    ...(await createKeeperContext(options)),
    async reportWorktrees(workspace) {
      const repos = (await listManagedCheckouts(context, workspace)).map(({ repo }) => repo);
      link.call('repos_changed', { ...workspace, repos }).catch(logRefusal);
    },
  };
  const { log, withLocks, redactor } = context;
  await recoverTrash(context);
  await recoverMoves(context);

  const abortController = new AbortController();
  const logRefusal = (error: unknown) => {
    if (!abortController.signal.aborted) log.warn(`Control refused a report: ${getErrorMessage(error)}`);
  };
  const repos = watchRepos(context, (mood, repos) => link.call('repos_changed', { mood, repos }).catch(logRefusal));
  const watchWorkspaces = watchWork(context, (workspace) => link.cast('work_changed', workspace));

  /**
   * The branches of closed threads, by Mood and thread. Updated synchronously as each job arrives, to keep their order.
   */
  const closedBranches = new Map<string, Map<string, string>>();
  const maintainMoods = () =>
    withLocks(['maintenance'], () =>
      runMaintenance(context, {
        findClosedBranch: (mood, thread) => closedBranches.get(mood)?.get(thread),
        onMoodVisited: repos.look,
        onWorktreeRemoved: ({ mood, thread }, worktree) =>
          link.call('worktree_removed', sanitizeResponse(redactor, { mood, thread, worktree })).catch(logRefusal),
        signal: abortController.signal,
      }).then(() => link.cast('maintenance_finished', {})),
    );

  const previews = await startPreviews(context, {
    onReady: (id) => link.call('preview_ready', { id }).catch(logRefusal),
    onExit: (id, reason) => link.call('preview_exited', { id, reason: redactor.redactText(reason) }).catch(logRefusal),
  });
  const relay = await startRelay(
    options.previews ?? { address: '127.0.0.1', port: 0 },
    deriveRelayToken(options.key),
    previews.resolveAddress,
  );

  const jobs: Jobs = {
    async reconcile(job) {
      for (const { mood, threads } of job.moods) {
        const entries = threads
          .filter((thread) => thread.closed)
          .map(({ thread, branch }) => [thread, branch] as const);
        if (entries.length > 0) closedBranches.set(mood, new Map(entries));
        else closedBranches.delete(mood);
      }
      const response = await reconcileDirectories(context, job);
      if (abortController.signal.aborted) return response;
      for (const { mood } of job.moods.slice(-workLimits.watchedMoods)) repos.follow(mood);
      return response;
    },
    async clone(job) {
      const response = await cloneRepo(context, job, (progress) => link.cast('clone_progress', progress));
      await repos.look(job.mood);
      return response;
    },
    async list_repos({ mood }) {
      await repos.look(mood);
      return {
        repos: await Promise.all((await listClones(context, mood)).map((clone) => describeRepo(context, clone))),
      };
    },
    open_worktree: (job) => openWorktree(context, job),
    async push(job) {
      // A failed push reports the output of its hooks.
      await scanSecrets(context, job);
      return pushBranch(context, job);
    },
    async close(job) {
      closedBranches.set(job.mood, (closedBranches.get(job.mood) ?? new Map()).set(job.thread, job.branch));
      return {
        worktrees: await withLocks([getWorkspaceDirectory(context, job)], () =>
          closeThread(context, job, job.operation),
        ),
      };
    },
    reopen(job) {
      closedBranches.get(job.mood)?.delete(job.thread);
      return reopenThread(context, job);
    },
    move: (job) => moveThreads(context, job),
    list_saved_work: (job) => listSavedWork(context, job),
    restore: (job) => restoreSavedWork(context, job),
    run_maintenance: maintainMoods,
    read_work_status: (job) => readWorkStatus(context, job),
    watch_work: ({ workspaces }) => watchWorkspaces(workspaces),
    async read_fingerprint({ mood }) {
      await repos.look(mood);
      return { fingerprint: await readFingerprint(context, mood) };
    },
    async sync_previews({ previews: desiredPreviews }) {
      await previews.sync(desiredPreviews);
      return { relay: relay.port };
    },
    list_visitors: () => ({ visitors: relay.listVisitors() }),
    disconnect_visitors: ({ visitors }) => relay.disconnectVisitors(visitors),
    read_preview_log: async ({ id }) => ({ log: await previews.readLog(id) }),
    read_media: (job) => readMedia(context, job),
    list_clone_changes: (job) => listChangesSince(context, job),
  };

  const runningJobs = new Set<Promise<unknown>>();
  async function runJob(name: string, job: () => unknown): Promise<unknown> {
    const result = (async () => job())();
    runningJobs.add(result);
    try {
      // An image is binary, and has its own size limit.
      return name === 'read_media' ? await result : sanitizeResponse(redactor, await result);
    } catch (error) {
      const cause = redactor.redactText(getErrorMessage(error));
      if (error instanceof MagentaError) throw new MagentaError(error.code, cause);
      if (!isDiskFull(error)) throw new MagentaError('internal', cause);
      throw new MagentaError('disk_full', `The disk is full (${cause}). Make room on it, and try again.`);
    } finally {
      runningJobs.delete(result);
    }
  }
  const handlers = Object.entries(jobs).map(([name, job]) => [
    name,
    (input: never, id: string) => runJob(name, () => job(input, id)),
  ]);
  const link: Link<typeof keeperReports, typeof keeperJobs> = new Link(
    keeperReports,
    keeperJobs,
    Object.fromEntries(handlers) as Jobs,
  );

  const maintenanceJob = CronJob.from({
    cronTime: options.schedule ?? '0 * * * *',
    onTick: async () => void (await runJob('run_maintenance', maintainMoods)),
    errorHandler: (error) => log.warn(`Maintenance failed: ${getErrorMessage(error)}`),
    waitForCompletion: true,
    // By default a tick that comes a quarter of a second late, as on a busy machine, is skipped.
    threshold: 60 * 60_000,
    start: true,
  });
  const disconnect = connectToControl(options, link);

  return {
    async close() {
      abortController.abort();
      disconnect();
      link.reset('The keeper is stopping.');
      await Promise.allSettled([maintenanceJob.stop(), ...runningJobs]);
      await Promise.all([repos.close(), watchWorkspaces([]), previews.sync([]), relay.close()]);
    },
  };
}
