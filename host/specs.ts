// Builds the spec of each container.
import { hash } from 'node:crypto';
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { ContainerCreateOptions } from 'dockerode';
import { type HostConfig, parseMemorySize } from '../protocol/config/host.ts';
import { sessionsDirectory } from '../router/sessions.ts';
import { type DesiredState, type HostedAgent, partitionAgents } from './desired-state.ts';
import {
  agentLogin,
  containerPaths,
  dockerSocket,
  getContainerName,
  getSubnetAddresses,
  moodsGroup,
  networkName,
  ports,
  workbenchContainer,
  workbenchUser,
} from './layout.ts';
import { agentPackages, workbenchPackages } from './packages.ts';

export interface ImageSpec {
  /** Includes a hash of `buildargs` and of the files' contents. */
  tag: string;
  context: string;
  files: string[];
  buildargs: Record<string, string>;
}

export interface ContainerSpec {
  name: string;
  uid: number;
  /** The agents whose turns need it. */
  servedAgents: string[];
  image: ImageSpec;
  options: ContainerCreateOptions;
}

export const hashValue = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 16);

interface ContainerProfile {
  name: string;
  login: string;
  uid: number;
  settings: HostConfig['workbench'];
  packages: string[];
}

function buildImageSpec(
  { release, config }: DesiredState,
  { name, login, uid, settings, packages }: ContainerProfile,
): ImageSpec {
  const context = join(release.directory, 'workbench', 'image');
  const files = ['Dockerfile', 'tmux.conf'];
  const buildargs = {
    BASE: settings.image ?? config.host.image,
    PACKAGES: [...new Set([...packages, ...settings.packages])].sort().join(' '),
    LOGIN: login,
    UID: `${uid}`,
    MAIN: join(containerPaths.release, release.main),
  };
  const contents = files.map((file) => readFileSync(join(context, file), 'utf8'));
  return { tag: `magenta:${name}-${hashValue([buildargs, contents])}`, context, files, buildargs };
}

/** The spec has the real path of `source`, so that the container is replaced when a symlink points to a new version. */
const formatReadOnlyBind = (source: string, target: string): string => `${realpathSync(source)}:${target}:ro`;

function buildContainerSpec(
  desired: DesiredState,
  profile: ContainerProfile,
  servedAgents: string[],
  overrides: ContainerCreateOptions,
): ContainerSpec {
  const { layout, release } = desired;
  const { name, login, uid, settings } = profile;
  const image = buildImageSpec(desired, profile);
  const coreCount = availableParallelism();
  const options: ContainerCreateOptions = {
    name,
    Image: image.tag,
    Hostname: name.replaceAll('_', '-'),
    Entrypoint: ['magenta'],
    WorkingDir: '/',
    StopTimeout: 20,
    ...overrides,
    HostConfig: {
      Init: true,
      NetworkMode: networkName,
      // Claude Code looks up the name of this address as it starts, which a slow name server turns into ten seconds.
      ExtraHosts: [`control:${getSubnetAddresses(desired.config.host).control}`],
      Memory: parseMemorySize(settings.memory),
      MemorySwap: parseMemorySize(settings.memory),
      NanoCpus: Math.round(Math.min(coreCount, settings.cpus ?? Math.max(1, coreCount - 1)) * 1e9),
      PidsLimit: settings.pids,
      ShmSize: parseMemorySize('512m'),
      SecurityOpt: ['no-new-privileges'],
      // Docker backs off from a container that keeps crashing. One that was stopped or killed, the host worker starts.
      RestartPolicy: { Name: 'unless-stopped' },
      LogConfig: { Type: 'local', Config: {} },
      ...overrides.HostConfig,
      Binds: [
        `${layout.moods}:${containerPaths.moods}`,
        `${layout.getHomeDirectory(name)}:${containerPaths.getHomeDirectory(login)}`,
        `${layout.getSettingsDirectory(name)}:${containerPaths.settings}:ro`,
        formatReadOnlyBind(release.directory, containerPaths.release),
        formatReadOnlyBind(layout.node, containerPaths.node),
        ...(overrides.HostConfig?.Binds ?? []),
      ],
    },
  };
  return { name, uid, servedAgents, image, options };
}

function buildAgentSpec(desired: DesiredState, agent: HostedAgent): ContainerSpec {
  const { uid } = agent;
  const profile = {
    name: getContainerName(agent.name),
    login: agentLogin,
    uid,
    settings: agent,
    packages: agentPackages,
  };
  return buildContainerSpec(desired, profile, [agent.name], {
    Cmd: ['runner'],
    User: `${uid}:${moodsGroup.gid}`,
    Env: [`HOME=${containerPaths.getHomeDirectory(agentLogin)}`, `USER=${agentLogin}`],
    HostConfig: {
      CapDrop: ['ALL'],
      ...(agent.dockerSocket && {
        Binds: [`${dockerSocket}:${dockerSocket}`],
        GroupAdd: [`${statSync(dockerSocket).gid}`],
      }),
    },
  });
}

function buildWorkbenchSpec(desired: DesiredState): ContainerSpec {
  const { host, agents } = desired.config;
  const { name: login, uid } = workbenchUser;
  const sshPort = `${ports.ssh}/tcp`;
  const profile = { name: workbenchContainer, login, uid, settings: host.workbench, packages: workbenchPackages };
  const agentNames = agents.map(({ name }) => name);
  return buildContainerSpec(desired, profile, agentNames, {
    Cmd: ['workbench'],
    ExposedPorts: { [sshPort]: {} },
    HostConfig: {
      CapDrop: ['NET_RAW', 'MKNOD'],
      // A login must be recorded even on a full disk, or a ban could not end it.
      Tmpfs: { [sessionsDirectory]: 'mode=0700' },
      PortBindings: { [sshPort]: [{ HostPort: `${host.sshPort}` }] },
      Binds: [formatReadOnlyBind(desired.layout.codeServer, containerPaths.codeServer)],
    },
    NetworkingConfig: {
      EndpointsConfig: { [networkName]: { IPAMConfig: { IPv4Address: getSubnetAddresses(host).workbench } } },
    },
  });
}

/**
 * Maps container names to spec builders. Specs are built lazily, so that an error in one does not affect the others.
 */
export const getSpecBuilders = (desired: DesiredState): Map<string, () => ContainerSpec> =>
  new Map([
    [workbenchContainer, () => buildWorkbenchSpec(desired)],
    ...partitionAgents(desired.config).hosted.map(
      (agent) => [getContainerName(agent.name), () => buildAgentSpec(desired, agent)] as const,
    ),
  ]);
