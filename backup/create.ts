import { existsSync, globSync, lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { getPriority, setPriority } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { createClient } from '../protocol/client/client.ts';
import { getErrorMessage, MagentaError } from '../protocol/errors.ts';
import { version } from '../protocol/version.ts';
import { formatBackupName, listBackups } from './catalog.ts';
import { type BackupContents, writeContents } from './contents.ts';
import type { BackupContext } from './context.ts';
import { getDataPaths, getDefaultBackupRoot } from './layout.ts';
import { hashFile, type Manifest, manifestFileName, readServerId } from './manifest.ts';
import { writeOutcome } from './outcome.ts';
import { formatPathList } from './path-list.ts';
import { uploadSnapshot } from './restic.ts';

interface BackupOptions {
  to?: string;
  keep: number;
  restic?: string;
  /** Called once the local backup exists, even if it is partial or its upload then fails. */
  onCreated(result: { directory: string; skipped: string[]; changed: string[] }): void;
}

const maxAttemptCount = 5;
const backgroundPriority = 10;

const removeDirectory = (path: string) => rmSync(path, { recursive: true, force: true });

/** Has the keeper save unpushed work in its own storage, which git writes atomically. */
async function saveUnpushedWork({ home, findRunningServer, warn }: BackupContext): Promise<void> {
  try {
    const server = findRunningServer();
    if (server) await createClient(server.url, server.token).request('POST /api/backups/prepare');
  } catch (error) {
    // A parser's message quotes the file, which on a host may be a symlink to a secret.
    const cause = error instanceof SyntaxError ? `${home.serverInfo} is damaged.` : getErrorMessage(error);
    warn(`The keeper did not save unpushed work before the backup: ${cause}`);
  }
}

/** The keeper journals each step that moves a worktree to or from the trash or another Mood, so each changes the result. */
const readJournalState = (keeperState: string): string =>
  globSync(['trash/*', 'moves/*'], { cwd: keeperState })
    .sort()
    .map((path) => `${path} ${lstatSync(join(keeperState, path), { throwIfNoEntry: false })?.ctimeMs}`)
    .join('\n');

/**
 * Closing or moving a thread changes the record, the Moods and the trash, which are copied at different times. An
 * attempt that overlaps one is discarded, so that no user's command has to wait for a backup.
 */
async function writeConsistentContents(context: BackupContext, isHosted: boolean, outputDirectory: string) {
  const { keeperState } = getDataPaths(context, isHosted);
  for (let attempt = 1; ; attempt++) {
    removeDirectory(outputDirectory);
    mkdirSync(outputDirectory, { mode: 0o700 });
    const initialState = readJournalState(keeperState);
    const contents = await writeContents(context, isHosted, outputDirectory);
    if (readJournalState(keeperState) === initialState) return contents;
    if (attempt < maxAttemptCount) continue;
    const message = `${context.home.moods}: Threads were closed or moved during each of ${attempt} attempts, so their files may be missing`;
    return { ...contents, skipped: [message, ...contents.skipped] };
  }
}

async function writeManifest(context: BackupContext, directory: string, hosted: boolean, contents: BackupContents) {
  const files: Manifest['files'] = {};
  for (const name of await readdir(directory)) {
    const file = await open(join(directory, name));
    await Promise.all([file.chmod(0o600), file.sync()]).finally(() => file.close());
    files[name] = await hashFile(join(directory, name));
  }
  const { skipped, ...fields } = contents;
  const manifest: Manifest = { format: 1, version, hosted, whole: skipped.length === 0, ...fields, files };
  context.writePrivateFile(join(directory, manifestFileName), JSON.stringify(manifest, null, 2));
}

/** Keeps `directory` and the `keepCount - 1` newest other backups of `serverId`, and always its newest complete one. */
function removeOldBackups(backupRoot: string, directory: string, serverId: string, keepCount: number): void {
  const backups = listBackups(backupRoot).filter((backup) => backup.serverId === serverId);
  const newestComplete = backups.find((backup) => backup.isComplete);
  for (const backup of backups.filter(({ source }) => source !== directory).slice(keepCount - 1))
    if (backup !== newestComplete) removeDirectory(backup.source);
}

async function writeBackup(context: BackupContext, isHosted: boolean, backupRoot: string, options: BackupOptions) {
  await saveUnpushedWork(context);
  if (getPriority() < backgroundPriority) setPriority(backgroundPriority);
  const temporaryDirectory = join(backupRoot, 'backup-unfinished');
  const directory = join(backupRoot, formatBackupName(new Date()));
  let contents: BackupContents;
  try {
    contents = await writeConsistentContents(context, isHosted, temporaryDirectory);
    await writeManifest(context, temporaryDirectory, isHosted, contents);
    renameSync(temporaryDirectory, directory);
  } finally {
    removeDirectory(temporaryDirectory);
  }
  const { skipped, changed } = contents;
  const serverId = readServerId(join(directory, 'control.key'));
  removeOldBackups(backupRoot, directory, serverId, options.keep);
  options.onCreated({ directory, skipped, changed });
  if (changed.length > 0)
    context.warn(
      `These files changed during the backup, so their copies may be inconsistent:\n${formatPathList(changed)}`,
    );
  const isComplete = skipped.length === 0;
  if (options.restic) await uploadSnapshot(options.restic, { directory, serverId, isComplete }, context.warn);
  if (!isComplete)
    throw new MagentaError(
      'storage_failed',
      `${directory} is partial. Fix these paths, and back up again.\n${formatPathList(skipped)}`,
    );
}

function createBackupRoot({ home }: BackupContext, requestedDirectory: string | undefined): string {
  const backupRoot = resolve(requestedDirectory ?? getDefaultBackupRoot(home));
  if (!relative(home.moods, backupRoot).startsWith('..'))
    throw new MagentaError(
      'bad_request',
      `${backupRoot} is inside the Moods, where agents could read the keys in a backup. Pass another --to.`,
    );
  mkdirSync(backupRoot, { recursive: true, mode: 0o700 });
  return backupRoot;
}

/** Backs up the server in `context.home`, and stores the outcome for its status page. Throws if the backup is partial. */
export async function createBackup(context: BackupContext, options: BackupOptions): Promise<void> {
  const isHosted = [false, true].find((candidate) => existsSync(getDataPaths(context, candidate).record));
  if (isHosted === undefined)
    throw new MagentaError(
      'not_found',
      `${context.home.directory} has no readable record. Name the server's home with --home; on a host, run this as root.`,
    );
  const { record } = getDataPaths(context, isHosted);
  try {
    const backupRoot = createBackupRoot(context, options.to);
    const lock = context.acquireLock(
      join(backupRoot, 'backup.lock'),
      () => `Another backup is running in ${backupRoot}. Wait for it to end.`,
    );
    await writeBackup(context, isHosted, backupRoot, options).finally(() => lock.close());
  } catch (error) {
    writeOutcome(record, getErrorMessage(error));
    throw error;
  }
  writeOutcome(record);
}
