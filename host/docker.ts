// Reconciles Docker's network, images and containers with their specs. Objects without Magenta's label are never
// modified.
import { createInterface } from 'node:readline';
import type Docker from 'dockerode';
import { MagentaError } from '../protocol/errors.ts';
import { version } from '../protocol/version.ts';
import { runProcess } from '../system/run-process.ts';
import type { Change, DesiredState } from './desired-state.ts';
import { statIfExists, writeEntry } from './files.ts';
import { getSubnetAddresses, isManagedContainer, moodsGroup, nameLabel, networkName, ownerLabel } from './layout.ts';
import { type ContainerSpec, hashValue, type ImageSpec } from './specs.ts';

const versionLabel = 'magenta.version';
/** Containers inherit an image's labels, so images use a separate label. */
const imageLabel = 'magenta.image';
export const managedFilter = { label: [ownerLabel] };

const ignoreNotFound = <T>(inspection: Promise<T>): Promise<T | undefined> =>
  inspection.catch((error: { statusCode?: number }) => (error.statusCode === 404 ? undefined : Promise.reject(error)));

export async function listManagedContainers(docker: Docker): Promise<{ name: string; state: string; id: string }[]> {
  const containers = await docker.listContainers({ all: true, filters: managedFilter });
  return containers.flatMap(({ Names, Labels, State, Id }) =>
    Names.filter((name) => isManagedContainer(name, Labels)).map((name) => ({
      name: name.slice(1),
      state: State,
      id: Id,
    })),
  );
}

async function removeContainer(docker: Docker, id: string): Promise<void> {
  const container = docker.getContainer(id);
  // Status 304 means that it was already stopped.
  await container.stop().catch((error: { statusCode?: number }) => error.statusCode === 304 || Promise.reject(error));
  await container.remove();
}

export async function removeManagedContainers(docker: Docker): Promise<void> {
  await Promise.all((await listManagedContainers(docker)).map(({ id }) => removeContainer(docker, id)));
}

export async function planNetwork(docker: Docker, { config: { host } }: DesiredState): Promise<Change[]> {
  const existing = await ignoreNotFound(docker.getNetwork(networkName).inspect());
  if (existing?.Labels?.[ownerLabel] === host.subnet) return [];
  if (existing && !existing.Labels?.[ownerLabel]) {
    throw new MagentaError(
      'conflict',
      `A Docker network named ${networkName} is not Magenta's. Remove it, or move its containers.`,
    );
  }
  const { control, agents } = getSubnetAddresses(host);
  async function apply(): Promise<void> {
    // A container is bound to a network's id, so it would not start on the new one.
    await removeManagedContainers(docker);
    if (existing) await docker.getNetwork(existing.Id).remove();
    await docker.createNetwork({
      Name: networkName,
      // The firewall's rule in magenta-host.service names it.
      Options: { 'com.docker.network.bridge.name': 'magenta0' },
      Labels: { [ownerLabel]: host.subnet },
      IPAM: { Driver: 'default', Config: [{ Subnet: host.subnet, Gateway: control, IPRange: agents }] },
    });
  }
  return [{ description: `${existing ? 'replace' : 'make'} the network ${networkName}, as ${host.subnet}`, apply }];
}

async function buildImage(docker: Docker, name: string, { tag, context, files, buildargs }: ImageSpec): Promise<void> {
  const options = { t: tag, buildargs, labels: { [imageLabel]: name }, forcerm: true };
  const progress = await docker.buildImage({ context, src: [...files] }, options);
  let output = '';
  for await (const line of createInterface({ input: progress })) {
    const { stream = '', error }: { stream?: string; error?: string } = JSON.parse(line);
    output = (output + stream).slice(-600);
    if (!error) continue;
    const advice = `The image of ${name} could not be built. Check its image and packages in magenta.yaml.`;
    throw new MagentaError('bad_config', `${advice}\n${output.trim()}\n${error.slice(-300)}`);
  }
}

async function removeOldImages(docker: Docker, name: string, currentTag?: string): Promise<void> {
  const images = await docker.listImages({ filters: { label: [`${imageLabel}=${name}`], reference: ['magenta'] } });
  const tags = images
    .flatMap(({ RepoTags }) => RepoTags ?? [])
    .filter((tag) => tag.startsWith('magenta:') && tag !== currentTag);
  // Docker refuses to remove an image that another container or image uses. That failure is ignored.
  await Promise.allSettled(tags.map((tag) => docker.getImage(tag).remove()));
}

async function prepareHome(home: string, uid: number): Promise<void> {
  const currentUid = statIfExists(home)?.uid ?? uid;
  if (currentUid !== uid) await runProcess('chown', ['-hRP', `--from=${currentUid}`, `${uid}`, home]);
  writeEntry({ path: home, uid, gid: moodsGroup.gid, mode: 0o700 });
}

/** Without `spec`, plans the container's removal. Its home directory is kept. */
export async function planContainer(
  docker: Docker,
  desired: DesiredState,
  name: string,
  spec?: ContainerSpec,
): Promise<Change[]> {
  const existing = await ignoreNotFound(docker.getContainer(name).inspect());
  const labels = existing?.Config.Labels ?? {};
  if (!spec) {
    if (!existing || !isManagedContainer(existing.Name, labels)) return [];
    return [
      {
        description: `remove ${name}`,
        apply: () => removeContainer(docker, existing.Id).then(() => removeOldImages(docker, name)),
      },
    ];
  }
  if (existing && !isManagedContainer(existing.Name, labels)) {
    const advice = `Free the name with \`docker rename ${name} old-${name}\`.`;
    throw new MagentaError('conflict', `A container named ${name} is not Magenta's, and is not modified. ${advice}`);
  }

  const { image, options, uid, servedAgents } = spec;
  const Labels = { [ownerLabel]: hashValue([options, version]), [versionLabel]: version, [nameLabel]: name };
  const isStopped = existing && !existing.State.Running;
  const startChanges: Change[] = isStopped
    ? [{ description: `start ${name}`, apply: () => docker.getContainer(existing.Id).start() }]
    : [];
  if (labels[ownerLabel] === Labels[ownerLabel]) return startChanges;

  const existingImage = await ignoreNotFound(docker.getImage(image.tag).inspect());
  // Control rejects a worker of another version, so such a container cannot complete a turn.
  const canRunTurns = existing?.State.Running && !existing.State.Restarting && labels[versionLabel] === version;
  async function apply(): Promise<void> {
    if (existing) await removeContainer(docker, existing.Id);
    await prepareHome(desired.layout.getHomeDirectory(name), uid);
    await (await docker.createContainer({ ...options, Labels })).start();
    await removeOldImages(docker, name, image.tag);
  }
  async function buildReplacementImage(): Promise<void> {
    // Keeps the old container running during the build, if it can start.
    await Promise.allSettled(startChanges.map((change) => change.apply()));
    await buildImage(docker, name, image);
  }
  return [
    ...(existingImage ? [] : [{ description: `build the image of ${name}`, apply: buildReplacementImage }]),
    {
      description: `${existing ? 'replace' : 'make'} ${name}`,
      interruptedAgents: canRunTurns ? servedAgents : [],
      apply,
    },
  ];
}
