import { text } from 'node:stream/consumers';
import type Docker from 'dockerode';
import { moodsGroup } from './layout.ts';

/** A user in a container. `uid` is never root, so that code from a Mood cannot run as root. */
export interface ContainerUser {
  container: string;
  uid: number;
}

/** Runs `script` in a shell, with a timeout of 30 s. Resolves with its output, or rejects with the first line of it. */
export async function runScriptAsUser(
  docker: Docker,
  { container, uid }: ContainerUser,
  script: string,
): Promise<string> {
  const exec = await docker.getContainer(container).exec({
    Cmd: ['timeout', '30', 'sh', '-ec', script],
    User: `${uid}:${moodsGroup.gid}`,
    // With a TTY, Docker sends the raw output instead of multiplexed frames.
    Tty: true,
    AttachStdout: true,
    AttachStderr: true,
  });
  const output = (await text(await exec.start({ Tty: true }))).trim();
  if ((await exec.inspect()).ExitCode !== 0) throw new Error(`In ${container}: ${output.split(/\r?\n/)[0]}`);
  return output;
}
