// Extracts the archives of a backup into a home.
import { cpSync, globSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Config } from '../protocol/config/config.ts';
import type { HomePaths } from './context.ts';
import { type DataPaths, getClaudeProjects, getWorkerMoodsPath, hostDirectoryNames } from './layout.ts';
import type { Manifest } from './manifest.ts';
import { formatPathList } from './path-list.ts';
import { relinkTree } from './relink.ts';
import { removeEmptySidecars } from './sqlite-files.ts';
import { findSymlink, rejectSymlinks } from './symlinks.ts';
import { extractArchive } from './tar.ts';

export interface RestorePlan {
  backupDirectory: string;
  manifest: Manifest;
  home: HomePaths;
  isHosted: boolean;
  paths: DataPaths;
  /** The config that the restored server will use. */
  config: Config;
  temporaryDirectory: string;
}

/**
 * Keeps an existing session: it is at least as new, and Claude Code does not resume a session that it finds twice.
 * Follows no symlink in `agentHome`, since the agent may have created it. Returns one message for each skipped session.
 */
function mergeSessions(
  home: HomePaths,
  agentHome: string,
  sourceDirectory: string,
  projectsDirectory: string,
): string[] {
  rejectSymlinks(home.directory, projectsDirectory);
  if (!findSymlink(agentHome, projectsDirectory)) mkdirSync(projectsDirectory, { recursive: true, mode: 0o700 });
  const existingNames = new Set(globSync('*/*', { cwd: projectsDirectory }).map((path) => basename(path)));
  const failures: string[] = [];
  for (const path of globSync('*/*', { cwd: sourceDirectory })) {
    if (existingNames.has(basename(path))) continue;
    const destination = join(projectsDirectory, path);
    rejectSymlinks(home.directory, destination);
    const link = findSymlink(agentHome, destination);
    if (link) failures.push(`${destination}: Not restored, because ${link} is a symlink`);
    else cpSync(join(sourceDirectory, path), destination, { recursive: true, verbatimSymlinks: true });
  }
  return failures;
}

/** Resolves with notes for the operator. A path that cannot be extracted is named there, and the rest is restored. */
export async function extractArchives(plan: RestorePlan): Promise<string[]> {
  const { backupDirectory, manifest, home, isHosted, paths, config, temporaryDirectory } = plan;
  const failures: string[][] = [];

  /** Resolves with false if the backup has no archive `name`. */
  async function extractPart(name: string, directory: string): Promise<boolean> {
    if (!(`${name}.tar` in manifest.files)) return false;
    rejectSymlinks(home.directory, directory);
    failures.push(await extractArchive(join(backupDirectory, `${name}.tar`), directory, manifest.hosted));
    for (const path of manifest.databases[name] ?? []) removeEmptySidecars(directory, path);
    return true;
  }

  await extractPart('media', paths.media);
  await extractPart('moods', home.moods);
  for (const name of hostDirectoryNames) await extractPart(name, join(home.directory, name));
  // On a host the state directories are inside the homes, so the homes come first and `rejectSymlinks` sees them.
  await extractPart('keeper-home', paths.keeperHome);
  await extractPart('keeper', paths.keeperState);
  for (const agent of config.agents) {
    await extractPart(`home-${agent.name}`, paths.getAgentHome(agent.name));
    await extractPart(`runner-${agent.name}`, paths.getRunnerState(agent.name));
    const sessionsDirectory = join(temporaryDirectory, `claude-${agent.name}`);
    // A sandboxed agent cannot read the owner's home, where these sessions were created.
    const projectsDirectory =
      config.sandbox === false ? paths.getProjectsDirectory(agent) : getClaudeProjects(paths.getAgentHome(agent.name));
    if (await extractPart(`claude-${agent.name}`, sessionsDirectory))
      failures.push(mergeSessions(home, paths.getAgentHome(agent.name), sessionsDirectory, projectsDirectory));
  }

  const relocation = { oldPath: manifest.moodsDirectory, newPath: getWorkerMoodsPath(home, isHosted) };
  failures.push(relinkTree(home.moods, relocation));
  if ('keeper.tar' in manifest.files)
    failures.push(relinkTree(paths.keeperState, relocation, (path) => /^(trash|moves)\/[^/]+\.json$/.test(path)));

  const archivedAgents = Object.keys(manifest.files).flatMap(
    (name) => /^(?:runner|claude|home)-(.*)\.tar$/.exec(name)?.[1] ?? [],
  );
  const unknownAgents = new Set(archivedAgents).difference(new Set(config.agents.map(({ name }) => name)));
  const notes = [...unknownAgents].map(
    (name) => `${home.config} has no agent ${name}, so its sessions were not restored.`,
  );
  if (failures.flat().length > 0) notes.push(`These paths could not be restored:\n${formatPathList(failures.flat())}`);
  return notes;
}
