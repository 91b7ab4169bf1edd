// `magenta adopt`: copies a directory out of an old container, verifies the copy, and only then stops the container.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import type { Readable } from 'node:stream';
import Docker from 'dockerode';
import { statIfExists } from '../../host/files.ts';
import { getContainerName, isManagedContainer, type Layout, moodsGroup, workbenchUser } from '../../host/layout.ts';
import { repairPermissions } from '../../host/mood-permissions.ts';
import type { Config } from '../../protocol/config/config.ts';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { runProcess } from '../../system/run-process.ts';
import { printLine, stripControlCharacters } from '../terminal.ts';
import { requireHostHome } from './host-home.ts';
import { moveDirectoryEntries } from './move-entries.ts';

interface AdoptOptions {
  home?: string;
  mood?: string;
  agent?: string;
}

function resolveDestination(
  layout: Layout,
  config: Config,
  { mood, agent }: AdoptOptions,
): { directory: string; uid: number } {
  if (mood) {
    // A renamed Mood's slug is a symlink to its directory.
    const path = join(layout.moods, mood);
    const directory = statIfExists(path)?.isDirectory() && realpathSync(path);
    if (directory && dirname(directory) === realpathSync(layout.moods)) return { directory, uid: workbenchUser.uid };
    throw new MagentaError('not_found', `No Mood has the directory ${path}. Make one with \`magenta mood create\`.`);
  }
  if (!agent) throw new MagentaError('bad_request', 'No destination is specified. Pass --mood or --agent.');
  const uid = config.agents.find(({ name }) => name === agent)?.uid;
  const directory = layout.getHomeDirectory(getContainerName(agent));
  if (uid && statIfExists(directory)) return { directory, uid };
  const advice = `Add it with \`magenta agent add ${agent}\`, and wait until \`magenta plan\` has nothing left to do.`;
  throw new MagentaError('not_found', `No agent named ${agent} has a home here. ${advice}`);
}

async function inspectSourceContainer(
  container: Docker.Container,
  source: string,
): Promise<Docker.ContainerInspectInfo> {
  const containerInfo = await container.inspect().catch((error: { statusCode?: number }) => {
    if (error.statusCode !== 404) throw error;
    throw new MagentaError('not_found', `There is no container ${container.id}. \`docker ps --all\` lists them.`);
  });
  if (isManagedContainer(containerInfo.Name, containerInfo.Config.Labels)) {
    throw new MagentaError('conflict', `${container.id} is one of Magenta's own containers. Name an old one.`);
  }
  const tmpfsMount = [
    ...Object.keys(containerInfo.HostConfig.Tmpfs ?? {}),
    ...containerInfo.Mounts.filter(({ Type }) => Type === 'tmpfs').map(({ Destination }) => Destination),
  ].find((mount) => `${mount}/`.startsWith(`${source}/`) || source.startsWith(`${mount}/`));
  if (tmpfsMount && containerInfo.State.Running) {
    const advice = 'Move the files that you need out of it, stop the container, and adopt it then.';
    throw new MagentaError(
      'conflict',
      `${tmpfsMount} is a tmpfs, which Docker cannot copy and a stop would erase. ${advice}`,
    );
  }
  return containerInfo;
}

/**
 * Extracts `source` into `stagedCopy`, then reads it again and compares each file's content, size, mode, owner and
 * mtime.
 */
async function copyAndVerify(
  container: Docker.Container,
  source: string,
  stagedCopy: string,
  cancelSignal: AbortSignal,
) {
  for (const action of ['--extract', '--compare']) {
    const input = await container.getArchive({ path: `${source}/.` }).catch((error) => {
      throw new MagentaError('not_found', `${container.id} has no directory ${source}: ${getErrorMessage(error)}`);
    });
    const tar = runProcess('tar', [action, '--numeric-owner', '--directory', stagedCopy], {
      input: input as Readable,
      all: true,
      cancelSignal,
      reject: false,
    });
    const { failed, all, shortMessage } = await tar;
    if (!failed) continue;
    const outcome = `Nothing was adopted, and ${container.id} is as it was.`;
    throw new MagentaError('storage_failed', `The copy failed. ${outcome}\n${all.slice(0, 2000) || shortMessage}`);
  }
}

/** Deletes device nodes, which would give `uid` access to the host's hardware. chown clears the setuid bits. */
async function transferOwnership(stagedCopy: string, uid: number): Promise<void> {
  await runProcess('find', [stagedCopy, '(', '-type', 'b', '-o', '-type', 'c', ')', '-delete']);
  await runProcess('chown', ['-hRP', `${uid}:${moodsGroup.gid}`, stagedCopy]);
  await runProcess('sync', ['--file-system', stagedCopy]);
}

async function stopContainer(container: Docker.Container, { State, HostConfig }: Docker.ContainerInspectInfo) {
  if (HostConfig.AutoRemove) return 'It still runs: it was started with --rm, so stopping it would delete it.';
  // With "always", the next boot would start it again.
  if (HostConfig.RestartPolicy?.Name === 'always')
    await container.update({ RestartPolicy: { Name: 'unless-stopped' } });
  if (State.Running) await container.stop();
  return `It is stopped, and not deleted: \`docker start ${container.id}\` brings it back.`;
}

export async function adoptDirectory(name: string, inputPath: string, options: AdoptOptions): Promise<void> {
  const { layout, config } = requireHostHome(options.home, 'With `magenta up`, use `docker cp`.');
  if (process.getuid?.() !== 0) throw new MagentaError('forbidden', 'Only root can adopt. Run this again with sudo.');
  const source = posix.resolve('/', inputPath);
  if (!inputPath.startsWith('/') || source === '/' || !/^\w[\w.-]*$/.test(name)) {
    throw new MagentaError(
      'bad_request',
      "Give a container's name, and an absolute path in it, such as /home/ada/workspace.",
    );
  }
  const { directory, uid } = resolveDestination(layout, config, options);
  if (statSync(directory).dev !== statSync(layout.home).dev) {
    throw new MagentaError('conflict', `${directory} is not on the file system of ${layout.home}. Use \`docker cp\`.`);
  }
  const container = new Docker().getContainer(name);
  const containerInfo = await inspectSourceContainer(container, source);

  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interruption.abort());
  // Its mode is 0700 and its owner root, so no other user can modify the copy before it is verified.
  const stagingDirectory = mkdtempSync(join(layout.home, 'adopting-'));
  // A paused container cannot write, so the copy is a consistent snapshot.
  const mustPause = containerInfo.State.Running && !containerInfo.State.Paused;
  try {
    if (mustPause) await container.pause();
    const stagedCopy = join(stagingDirectory, basename(source));
    mkdirSync(stagedCopy);
    await copyAndVerify(container, source, stagedCopy, interruption.signal);
    await transferOwnership(stagedCopy, uid);

    // A Mood's clones are its subdirectories, so a clone is moved as one directory, and not entry by entry.
    const isClone = options.mood && statIfExists(join(stagedCopy, '.git'));
    const renamed = moveDirectoryEntries(
      isClone ? stagingDirectory : stagedCopy,
      directory,
      options.mood ? { reserved: ['threads'] } : { merge: true },
    );
    if (options.mood) await repairPermissions(layout.moods, basename(directory));
    printLine(`Copied ${source} of ${name} to ${directory}, and verified the copy.`);
    for (const [from, to] of renamed)
      printLine(stripControlCharacters(`The name ${from} was taken, so the copy is ${to}.`));
    printLine(await stopContainer(container, containerInfo));
  } finally {
    rmSync(stagingDirectory, { recursive: true, force: true });
    if (mustPause && (await container.inspect()).State.Paused) await container.unpause();
  }
}
