// Maps the parts of a backup to their paths in an embedded home or on a host.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { buildLayout, containerPaths, getContainerName, workbenchContainer } from '../host/layout.ts';
import type { Agent } from '../protocol/config/config.ts';
import type { BackupContext, HomePaths } from './context.ts';

export interface DataPaths {
  record: string;
  media: string;
  keeperState: string;
  keeperHome: string;
  getRunnerState(agent: string): string;
  getAgentHome(agent: string): string;
  /** The directory for the Claude Code sessions of `agent` that were created outside a sandbox. */
  getProjectsDirectory(agent: Agent): string;
}

export const getClaudeProjects = (agentHome: string): string => join(agentHome, '.claude', 'projects');

export function getDataPaths({ home, getOwnerProjectsDirectory }: BackupContext, isHosted: boolean): DataPaths {
  if (!isHosted)
    return {
      record: home.record,
      media: join(home.directory, 'media'),
      keeperState: home.keeper,
      keeperHome: home.keeperHome,
      getRunnerState: home.getRunnerDirectory,
      getAgentHome: home.getAgentHome,
      getProjectsDirectory: getOwnerProjectsDirectory,
    };
  const layout = buildLayout(home.directory);
  const getAgentHome = (agent: string) => layout.getHomeDirectory(getContainerName(agent));
  return {
    record: layout.record,
    media: join(layout.control, 'media'),
    keeperState: join(layout.getHomeDirectory(workbenchContainer), '.keeper'),
    keeperHome: layout.getHomeDirectory(workbenchContainer),
    getRunnerState: (agent) => join(getAgentHome(agent), '.runner'),
    getAgentHome,
    getProjectsDirectory: ({ name }) => getClaudeProjects(getAgentHome(name)),
  };
}

/** The path of the Moods as the workers, and so git, see it. */
export const getWorkerMoodsPath = (home: HomePaths, isHosted: boolean): string =>
  isHosted ? containerPaths.moods : realpathSync(home.moods);

/** Only a host has these directories. `homes` holds the keeper's and the agents' state, and `settings` the SSH host key. */
export const hostDirectoryNames = ['secrets', 'settings', 'homes'] as const;

export const getDefaultBackupRoot = (home: HomePaths): string => buildLayout(home.directory).backups;
