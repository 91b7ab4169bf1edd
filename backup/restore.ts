// Restores a whole server from a backup, into a home or a host that has no Moods yet.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import Docker from 'dockerode';
import { withRecordFile } from '../control/record/record-file.ts';
import { removeManagedContainers } from '../host/docker.ts';
import { writeEntry } from '../host/files.ts';
import { controlUser, dockerSocket, hostHome, moodsGroup, workbenchUser } from '../host/layout.ts';
import { getErrorMessage, MagentaError } from '../protocol/errors.ts';
import { listBackups, selectLatest } from './catalog.ts';
import type { BackupContext, HomePaths } from './context.ts';
import { extractArchives, type RestorePlan } from './extract.ts';
import { type DataPaths, getDataPaths } from './layout.ts';
import { readManifest, readServerId, verifyChecksums } from './manifest.ts';
import { formatPathList } from './path-list.ts';
import { changeOwner } from './programs.ts';
import { downloadSnapshot, listSnapshots } from './restic.ts';
import { applyErasureLists } from './restore-erasures.ts';
import { disablePublishing } from './social-state.ts';
import { rejectSymlinks } from './symlinks.ts';

interface RestoreOptions {
  from: string;
  restic?: string;
}

/** While this file exists, the files in the Moods come from an interrupted restore. */
const getMarkerFile = (home: HomePaths): string => join(home.directory, 'restoring');

const formatRunningMessage = (home: HomePaths): string =>
  `Magenta is running in ${home.directory}. Stop it (on a host, magenta-host and magenta-control) first.`;

function requireEmptyHome({ home, findRunningServer }: BackupContext, { record }: DataPaths): void {
  if (findRunningServer()) throw new MagentaError('conflict', formatRunningMessage(home));
  rejectSymlinks(home.directory, record);
  const hasMoods =
    existsSync(record) && withRecordFile(record, (database) => database.prepare('SELECT 1 FROM moods').get());
  const hasFiles = existsSync(home.moods) && readdirSync(home.moods).some((name) => name !== 'lost+found');
  if (hasMoods || (hasFiles && !existsSync(getMarkerFile(home))))
    throw new MagentaError(
      'conflict',
      `${home.directory} already has Moods, and a restore replaces none. Rename it, or pass another --home.`,
    );
}

/** The containers hold keys that the restore invalidates, and could write to their homes. The host worker recreates them. */
async function removeContainers(home: HomePaths): Promise<void> {
  // The host worker serves only `hostHome`.
  if (!existsSync(hostHome) || realpathSync(home.directory) !== realpathSync(hostHome)) return;
  await removeManagedContainers(new Docker({ socketPath: dockerSocket })).catch((error) => {
    const cause = `The containers could not be removed (${getErrorMessage(error)}), so nothing was restored.`;
    throw new MagentaError('unreachable', `${cause} See \`systemctl status docker\`.`);
  });
}

/** Assigns the files of an embedded backup to a host's users. The host worker sets the modes and ACLs when it starts. */
async function assignHostOwners({ home, paths, config }: RestorePlan): Promise<void> {
  const owners = [
    { path: home.moods, uid: workbenchUser.uid },
    { path: paths.keeperHome, uid: workbenchUser.uid },
    ...config.agents.map(({ name, uid }) => ({ path: paths.getAgentHome(name), uid })),
  ];
  for (const { path, uid } of owners)
    if (uid !== undefined && existsSync(path)) await changeOwner(path, uid, moodsGroup.gid);
}

/** Restores `magenta.yaml` and `control.key`, and returns notes for the operator. */
function restoreConfig(
  context: BackupContext,
  { backupDirectory, home, isHosted }: RestorePlan,
  keepsConfig: boolean,
): string[] {
  function restoreFile(name: string, path: string): void {
    const content = readFileSync(join(backupDirectory, name), 'utf8');
    if (isHosted) writeEntry({ path, content, gid: controlUser.uid, mode: 0o640 });
    else context.writePrivateFile(path, content);
  }
  restoreFile('control.key', home.controlKey);
  if (keepsConfig) {
    const embeddedConfig = join(home.directory, 'magenta.embedded.yaml');
    restoreFile('magenta.yaml', embeddedConfig);
    return [`This host keeps its own config. Copy people and settings from ${embeddedConfig}.`];
  }
  const previousConfig = join(home.directory, 'magenta.before-restore.yaml');
  const hasConfig = existsSync(home.config);
  if (hasConfig && !existsSync(previousConfig)) renameSync(home.config, previousConfig);
  restoreFile('magenta.yaml', home.config);
  return hasConfig ? [`The previous config is now ${previousConfig}.`] : [];
}

/** Resolves with notes for the operator. The rename commits the restore: until then, the command can be repeated. */
async function restoreRecord(plan: RestorePlan): Promise<string[]> {
  const { backupDirectory, isHosted } = plan;
  const { record } = plan.paths;
  const temporaryRecord = `${record}.part`;
  mkdirSync(dirname(record), { recursive: true, mode: 0o700 });
  for (const suffix of ['', '-wal', '-shm', '-journal']) rmSync(temporaryRecord + suffix, { force: true });
  copyFileSync(join(backupDirectory, 'record.db'), temporaryRecord);
  const notes = disablePublishing(temporaryRecord)
    ? [
        'Social publishing is off, and approved drafts have expired. Check what the agent published after the backup, then run: magenta social publishing on',
      ]
    : [];
  notes.push(...(await applyErasureLists(plan, temporaryRecord)));
  if (isHosted) await changeOwner(dirname(record), controlUser.uid, controlUser.uid);
  for (const suffix of ['-wal', '-shm']) rmSync(record + suffix, { force: true });
  renameSync(temporaryRecord, record);
  return notes;
}

/** Resolves with the messages for the operator. */
async function restoreBackup(
  context: BackupContext,
  backupDirectory: string,
  temporaryDirectory: string,
  sourceNotes: string[],
) {
  const { home, readConfig } = context;
  const manifest = readManifest(backupDirectory);
  await verifyChecksums(backupDirectory, manifest);
  const isHosted = existsSync(home.config) && readConfig(home.config).host !== undefined;
  if (manifest.hosted && !isHosted)
    throw new MagentaError(
      'bad_request',
      `The backup comes from a host, and ${home.directory} is no host. Set one up, and restore it there.`,
    );
  if (isHosted && process.getuid?.() !== 0) throw new MagentaError('forbidden', 'On a host, run this as root.');
  const paths = getDataPaths(context, isHosted);
  const lock = context.acquireLock(home.lock, () => formatRunningMessage(home));
  requireEmptyHome(context, paths);

  // An embedded config has no domain and no uids, so a host keeps its own.
  const keepsConfig = isHosted && !manifest.hosted;
  const config = readConfig(keepsConfig ? home.config : join(backupDirectory, 'magenta.yaml'));
  const plan = { backupDirectory, manifest, home, isHosted, paths, config, temporaryDirectory };
  if (isHosted) await removeContainers(home);
  writeFileSync(getMarkerFile(home), '');
  const notes = [...sourceNotes, ...(await extractArchives(plan)), ...restoreConfig(context, plan, keepsConfig)];
  if (keepsConfig) await assignHostOwners(plan);
  notes.push(...(await restoreRecord(plan)));
  rmSync(getMarkerFile(home));
  lock.close();

  if (!manifest.whole)
    notes.push('This backup is partial: it lacks files that could not be copied when it was created.');
  if (manifest.changed.length > 0)
    notes.push(`These files changed during the backup, and may be inconsistent:\n${formatPathList(manifest.changed)}`);
  const startCommand = isHosted
    ? 'systemctl start magenta-host magenta-control'
    : `magenta up --home ${home.directory}`;
  return [`Restored the server as it was at ${manifest.at}.`, ...notes, `Start it with: ${startCommand}`];
}

/** Resolves `from` to a local backup directory. A snapshot is downloaded to `downloadDirectory`. */
async function resolveBackup(
  { home, warn }: BackupContext,
  { from, restic }: RestoreOptions,
  downloadDirectory: string,
) {
  const serverId = existsSync(home.controlKey) ? readServerId(home.controlKey) : undefined;
  if (existsSync(from))
    return selectLatest(listBackups(resolve(from), warn), serverId) ?? { source: resolve(from), notes: [] };
  if (!restic)
    throw new MagentaError(
      'not_found',
      `There is no backup at ${from}. For a snapshot, name its repository with --restic.`,
    );
  const snapshot =
    from === 'latest' ? selectLatest(await listSnapshots(restic), serverId) : { source: from, notes: [] };
  if (!snapshot) throw new MagentaError('not_found', 'The restic repository has no snapshot of a Magenta server.');
  await downloadSnapshot(restic, snapshot.source, downloadDirectory);
  return { source: downloadDirectory, notes: snapshot.notes };
}

/** Restores the backup `options.from` into `context.home`, and resolves with the messages for the operator. */
export async function restoreServer(context: BackupContext, options: RestoreOptions): Promise<string[]> {
  mkdirSync(context.home.directory, { recursive: true, mode: 0o700 });
  const temporaryDirectory = mkdtempSync(join(context.home.directory, 'unpacking-'));
  try {
    const { source, notes } = await resolveBackup(context, options, join(temporaryDirectory, 'backup'));
    return await restoreBackup(context, source, temporaryDirectory, notes);
  } finally {
    rmSync(temporaryDirectory, { recursive: true, force: true });
  }
}
