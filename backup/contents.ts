// Writes the files of one backup.
import { copyFileSync, existsSync, globSync, lstatSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { copyRecord, withRecordFile } from '../control/record/record-file.ts';
import { SessionId } from '../protocol/api/archive.ts';
import type { Agent } from '../protocol/config/config.ts';
import { getErrorCode } from '../protocol/errors.ts';
import { type ArchiveResult, archiveDirectory } from './archive-directory.ts';
import type { BackupContext } from './context.ts';
import { requireFreeSpace } from './disk-space.ts';
import { type DataPaths, getClaudeProjects, getDataPaths, getWorkerMoodsPath, hostDirectoryNames } from './layout.ts';
import type { Manifest } from './manifest.ts';
import { homeCacheNames, listCachesInHomes, listRebuildableInMoods, listRebuildableInTrash } from './rebuildable.ts';
import { withPinnedDirectory } from './symlinks.ts';
import { addToArchive } from './tar.ts';

export type BackupContents = Pick<Manifest, 'at' | 'moodsDirectory' | 'changed' | 'databases'> & { skipped: string[] };

/** The sessions that `agent` would resume or fork. `isCurrent` is 1 for a Claude Code session that it would resume. */
const listSessions = (recordFile: string, agent: string) =>
  withRecordFile(recordFile, (database) =>
    database
      .prepare<{ agent: string }, { id: string; isCurrent: number }>(
        `SELECT id, max(isCurrent) isCurrent FROM (
           SELECT id, coalesce(harness, 'claude-code') = 'claude-code' isCurrent FROM sessions WHERE agent = $agent
           UNION SELECT session, 0 FROM turns WHERE agent = $agent AND checkpoint IS NOT NULL)
         WHERE id NOT IN (SELECT session FROM to_forget) GROUP BY id`,
      )
      .all({ agent }),
  ).filter(({ id }) => SessionId.safeParse(id).success);

const groupFilesBySession = (projectsDirectory: string) =>
  Map.groupBy(globSync('*/*', { cwd: projectsDirectory }), (path) => /([^/.]*)(\.jsonl)?$/.exec(path)?.[1]);

/** Archives the sessions of `agent` that are in the owner's home, and none of the owner's own. Resolves with the skipped paths. */
async function archiveUnsandboxedSessions(
  context: BackupContext,
  paths: DataPaths,
  agent: Agent,
  outputDirectory: string,
) {
  const projectsDirectory = paths.getProjectsDirectory(agent);
  const sandboxedFiles = groupFilesBySession(getClaudeProjects(paths.getAgentHome(agent.name)));
  const ownerFiles = groupFilesBySession(projectsDirectory);
  const sessions = listSessions(join(outputDirectory, 'record.db'), agent.name).filter(
    ({ id }) => !sandboxedFiles.has(id),
  );
  const missingCount = sessions.filter(({ id, isCurrent }) => isCurrent && !ownerFiles.has(id)).length;
  if (missingCount > 0)
    context.warn(
      `${missingCount} sessions of ${agent.name} are neither in its home nor in ${projectsDirectory}. ` +
        'Check that CLAUDE_CONFIG_DIR has the value that the server uses.',
    );
  const members = sessions.flatMap(({ id }) => ownerFiles.get(id) ?? []).map((path) => `./${path}`);
  if (members.length === 0) return [];
  return addToArchive(join(outputDirectory, `claude-${agent.name}.tar`), projectsDirectory, { members });
}

async function archiveHostedMedia(archive: string, mediaDirectory: string): Promise<ArchiveResult> {
  try {
    return await withPinnedDirectory(mediaDirectory, (path) => archiveDirectory(archive, path));
  } catch (error) {
    if (getErrorCode(error) !== 'ENOTDIR') throw error;
    return {
      skipped: [`${mediaDirectory}: A link or a file, where a directory is expected`],
      changed: [],
      databases: [],
    };
  }
}

/** Copies the record first, so that each file which it refers to is at least as new. */
export async function writeContents(
  context: BackupContext,
  isHosted: boolean,
  outputDirectory: string,
): Promise<BackupContents> {
  const { home } = context;
  const paths = getDataPaths(context, isHosted);
  const at = new Date().toISOString();
  requireFreeSpace(dirname(outputDirectory), lstatSync(paths.record).size);
  await copyRecord(paths.record, join(outputDirectory, 'record.db'), { followLink: !isHosted });
  copyFileSync(home.config, join(outputDirectory, 'magenta.yaml'));
  copyFileSync(home.controlKey, join(outputDirectory, 'control.key'));

  const results = new Map<string, ArchiveResult>();
  const skippedSessions: string[][] = [];
  async function addArchive(name: string, directory: string, excludedPaths?: string[]): Promise<void> {
    if (existsSync(directory))
      results.set(name, await archiveDirectory(join(outputDirectory, `${name}.tar`), directory, excludedPaths));
  }

  const rebuildableInTrash = listRebuildableInTrash(paths.keeperState);
  if (isHosted) {
    if (existsSync(paths.media))
      results.set('media', await archiveHostedMedia(join(outputDirectory, 'media.tar'), paths.media));
    for (const name of hostDirectoryNames) {
      const directory = join(home.directory, name);
      const trashPaths = rebuildableInTrash.map((path) => relative(directory, join(paths.keeperState, path)));
      await addArchive(name, directory, name === 'homes' ? [...listCachesInHomes(directory), ...trashPaths] : []);
    }
  } else {
    await addArchive('media', paths.media);
    for (const agent of context.readConfig(home.config).agents) {
      await addArchive(`runner-${agent.name}`, paths.getRunnerState(agent.name));
      await addArchive(`home-${agent.name}`, paths.getAgentHome(agent.name), homeCacheNames);
      skippedSessions.push(await archiveUnsandboxedSessions(context, paths, agent, outputDirectory));
    }
    await addArchive('keeper-home', paths.keeperHome, homeCacheNames);
    await addArchive('keeper', paths.keeperState, rebuildableInTrash);
  }
  const moodsDirectory = getWorkerMoodsPath(home, isHosted);
  await addArchive('moods', home.moods, listRebuildableInMoods(home.moods, moodsDirectory));

  const withDatabases = results.entries().filter(([, { databases }]) => databases.length > 0);
  return {
    at,
    moodsDirectory,
    skipped: [...skippedSessions.flat(), ...results.values().flatMap(({ skipped }) => skipped)],
    changed: results.get('moods')?.changed ?? [],
    databases: Object.fromEntries(withDatabases.map(([name, { databases }]) => [name, databases])),
  };
}
