// Every path, user, port and name on a host.
import { join } from 'node:path';
import type { HostConfig } from '../protocol/config/host.ts';

export const hostHome = '/opt/magenta';

/** Paths on the host. */
export function buildLayout(home = hostHome) {
  return {
    home,
    /** root:magenta, 0640. */
    config: join(home, 'magenta.yaml'),
    /** root, 0700. See `secrets.ts`. */
    secrets: join(home, 'secrets'),
    /** root:magenta, 0640. Workers' keys are derived from it. */
    controlKey: join(home, 'control.key'),
    /** root:magenta, 0640. The secrets that `watch:` names, which are all that control gets. */
    controlSecrets: join(home, 'control-secrets.json'),
    /** The only directory that control can write. */
    control: join(home, 'control'),
    record: join(home, 'control', 'record.db'),
    /** Control's URL and the owner's token. Commands read it through the symlink `<home>/server.json`. */
    serverInfo: join(home, 'control', 'server.json'),
    moods: join(home, 'moods'),
    /** root, 0700. */
    homes: join(home, 'homes'),
    /** The persistent home directory of `container`. */
    getHomeDirectory: (container: string) => join(home, 'homes', container),
    /** root, 0700. */
    settings: join(home, 'settings'),
    /** The directory with the settings and secrets of `container`. */
    getSettingsDirectory: (container: string) => join(home, 'settings', container),
    sshHostKey: join(home, 'settings', workbenchContainer, 'ssh_host_ed25519_key'),
    /** The banned people, as control last sent them, so that bans persist across a restart. */
    banned: join(home, 'settings', 'banned.json'),
    /** The generation of each SSH key's workbench token, as control last sent it. */
    keyGenerations: join(home, 'settings', 'key-generations.json'),
    /** Caddy's initial configuration. */
    caddyConfig: join(home, 'caddy.json'),
    /** One directory for each installed version, with its node_modules. */
    releases: join(home, 'releases'),
    /** A symlink to the active release. */
    current: join(home, 'current'),
    /** Has bin/node and bin/npm. */
    node: join(home, 'node'),
    /** Has bin/code-server. */
    codeServer: join(home, 'code-server'),
    /** root, 0700. Copies of the record, made before an upgrade. */
    backups: join(home, 'backups'),
  };
}
export type Layout = ReturnType<typeof buildLayout>;

/** Paths in a container. Only the Moods and the home can be written. */
export const containerPaths = {
  moods: '/moods',
  settings: '/run/magenta',
  release: '/opt/magenta/current',
  node: '/opt/magenta/node',
  codeServer: '/opt/magenta/code-server',
  getHomeDirectory: (user: string) => `/home/${user}`,
};

/** The file names in a container's settings directory. */
export const settingsFiles = {
  worker: 'worker.json',
  keys: 'authorized_keys',
  moods: 'moods',
  deployKey: 'deploy-key',
};

export const dockerSocket = '/var/run/docker.sock';
export const caddySocket = '/run/magenta-caddy/admin.sock';

export const moodsGroup = { name: 'moods', gid: 3000 };
/** Control's group has its name and number. In a container, everyone's group is `moods`. */
export const controlUser = { name: 'magenta', uid: 3001 };
export const workbenchUser = { name: 'sshrouter', uid: 3002 };
export const firstAgentUid = 2001;
/** Each agent's login in its own container. */
export const agentLogin = 'agent';

export const workbenchContainer = 'workbench';
export const getContainerName = (agent: string): string => `emergent-${agent}`;
export const networkName = 'magenta';
/** The label on each Docker object that the host worker creates. Objects without it are never modified. */
export const ownerLabel = 'magenta.spec';
/**
 * `docker commit` copies labels into an image, so a container is managed only if its name equals this label's value.
 */
export const nameLabel = 'magenta.name';
export const isManagedContainer = (name: string, labels: Record<string, string> | undefined): boolean =>
  labels?.[nameLabel] === name.replace(/^\//, '');

/** Control's is on the host; the others are in the workbench. Only `ssh` is published, as `host.sshPort`. */
export const ports = { control: 2600, previews: 2601, code: 2602, ssh: 22 };

/** Addresses on the containers' network. Control listens only on its gateway address. */
export function getSubnetAddresses({ subnet }: Pick<HostConfig, 'subnet'>) {
  const prefix = subnet.replace(/0\/24$/, '');
  return { control: `${prefix}1`, workbench: `${prefix}2`, agents: `${prefix}128/25` };
}

export const getControlUrl = (host: Pick<HostConfig, 'subnet'>): string =>
  `http://${getSubnetAddresses(host).control}:${ports.control}`;
