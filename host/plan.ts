// Plans the changes that make each part of a host match magenta.yaml.
import { lstatSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type Docker from 'dockerode';
import { loadConfig, readLoadedConfig } from '../caddy/admin.ts';
import { buildCaddyConfig } from '../caddy/config.ts';
import { getErrorMessage } from '../protocol/errors.ts';
import { readAccess } from './access.ts';
import { type Change, type DesiredState, type HostConstants, partitionAgents } from './desired-state.ts';
import { listManagedContainers, planContainer, planNetwork } from './docker.ts';
import { planEntry } from './files.ts';
import { caddySocket, controlUser, getControlUrl } from './layout.ts';
import { planMoodsDirectory } from './mood-permissions.ts';
import { getControlSettings, readSecrets } from './secrets.ts';
import { listMissingSecrets, pickReferencedSecrets, planSettings } from './settings.ts';
import { getSpecBuilders } from './specs.ts';

export function readDesiredState(
  machine: HostConstants,
  config: DesiredState['config'],
  access = readAccess(machine.layout),
): DesiredState {
  return {
    ...machine,
    config,
    secrets: readSecrets(machine.layout),
    banned: access.banned,
    generations: access.generations,
  };
}

const buildDesiredCaddyConfig = ({ config: { host } }: DesiredState): object =>
  buildCaddyConfig(host, { control: new URL(getControlUrl(host)).host, adminSocket: caddySocket });

/** Needs neither Docker nor Caddy. Each of its changes is synchronous. */
export function planFiles(desired: DesiredState): Change[] {
  const { layout, controlKey } = desired;
  const { uid } = controlUser;
  const link = join(layout.home, 'server.json');
  const linkChange = {
    description: `make ${link}`,
    apply: () => symlinkSync(relative(layout.home, layout.serverInfo), link),
  };
  return [
    ...[
      ...[layout.secrets, layout.homes, layout.settings].map((path) => ({ path, mode: 0o700 })),
      { path: layout.control, uid, gid: uid, mode: 0o700 },
      {
        path: layout.controlSecrets,
        content: JSON.stringify(pickReferencedSecrets(desired, getControlSettings(desired.config))),
        gid: uid,
        mode: 0o640,
      },
      { path: layout.controlKey, content: controlKey, gid: uid, mode: 0o640 },
      { path: layout.caddyConfig, content: JSON.stringify(buildDesiredCaddyConfig(desired), null, 2), mode: 0o644 },
    ].flatMap(planEntry),
    ...(lstatSync(link, { throwIfNoEntry: false }) ? [] : [linkChange]),
    ...planSettings(desired),
    ...planMoodsDirectory(layout.moods),
  ];
}

export async function planCaddy(desired: DesiredState): Promise<Change[]> {
  const config = buildDesiredCaddyConfig(desired);
  if (isDeepStrictEqual(await readLoadedConfig(caddySocket), config)) return [];
  return [{ description: "load Caddy's configuration", apply: () => loadConfig(caddySocket, config) }];
}

/** Returns the union of the desired containers and the existing managed ones. */
export async function listContainerNames(docker: Docker, desired: DesiredState): Promise<string[]> {
  return [
    ...new Set([...getSpecBuilders(desired).keys(), ...(await listManagedContainers(docker)).map(({ name }) => name)]),
  ];
}

export const planContainerByName = async (docker: Docker, desired: DesiredState, name: string): Promise<Change[]> =>
  partitionAgents(desired.config).skippedContainers.includes(name)
    ? []
    : planContainer(docker, desired, name, getSpecBuilders(desired).get(name)?.());

/** Returns the configuration errors that only the operator can fix. */
export const listConfigProblems = (desired: DesiredState): string[] => [
  ...partitionAgents(desired.config).problems,
  ...listMissingSecrets(desired),
];

/**
 * Applies nothing. If one part cannot be planned, its error is added to `problems`, and the others are still planned.
 */
export async function planHost(
  docker: Docker,
  desired: DesiredState,
): Promise<{ changes: string[]; problems: string[] }> {
  const problems = listConfigProblems(desired);
  function recordProblem(error: unknown): [] {
    problems.push(getErrorMessage(error));
    return [];
  }
  const names = await listContainerNames(docker, desired).catch(recordProblem);
  const plans = [
    planNetwork(docker, desired),
    ...names.map((name) => planContainerByName(docker, desired, name)),
    planCaddy(desired),
  ];
  const changes = [planFiles(desired), ...(await Promise.all(plans.map((plan) => plan.catch(recordProblem))))].flat();
  return { changes: changes.map(({ description }) => description), problems: [...new Set(problems)] };
}
