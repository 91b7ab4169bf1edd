// The workbench's main process. It needs root only to run sshd and to end sessions and processes, and reads no Mood's
// files.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { containerPaths, moodsGroup, ports, settingsFiles, workbenchUser } from '../../host/layout.ts';
import type { KeeperFile } from '../../host/settings.ts';
import { killRevokedProcesses } from '../../router/processes.ts';
import { endRevokedSessions, sessionsDirectory } from '../../router/sessions.ts';
import { parseAuthorizedPeople } from '../../router/tables.ts';
import { spawnProcess } from '../../system/spawn-process.ts';
import { superviseProcess } from '../../system/supervisor.ts';
import { waitForStopSignal } from '../exit.ts';
import { createLogger, readSettingsFile, watchSettingsFile } from './service.ts';

interface Program {
  name: string;
  command: [string, ...string[]];
  user?: { uid: number; gid: number; env: NodeJS.ProcessEnv };
}

const superviseProgram = ({ name, command: [file, ...args], user }: Program, signal: AbortSignal, log: Logger) =>
  superviseProcess(() => spawnProcess(file, args, { ...user, stdio: ['ignore', 'inherit', 'inherit'] }), {
    signal,
    maxRestartDelayMs: 10_000,
    onExit: (reason) => log.warn(`${name} ended (${reason}). Starting it again.`),
  });

function listPrograms(): Program[] {
  const { server }: KeeperFile = JSON.parse(readSettingsFile(settingsFiles.worker));
  const { name: login, uid } = workbenchUser;
  const home = containerPaths.getHomeDirectory(login);
  const user = { uid, gid: moodsGroup.gid, env: { ...process.env, HOME: home, USER: login, MAGENTA_SERVER: server } };
  // Raises the OOM score, so that the kernel kills one of these programs or their children, and never sshd.
  const oomScorePrefix = ['choom', '-n', '1000', '--'] as const;
  const codeServer = [
    ...[join(containerPaths.codeServer, 'bin', 'code-server'), '--bind-addr', `127.0.0.1:${ports.code}`],
    // It listens on loopback, so it is reachable only through the keeper's relay, after control has authorized the
    // request.
    ...['--auth', 'none', '--disable-proxy', '--disable-telemetry', '--disable-update-check'],
    ...['--extensions-dir', join(home, '.code-extensions')],
  ];
  return [
    {
      name: 'sshd',
      command: ['/usr/sbin/sshd', '-D', '-e', '-f', join(containerPaths.release, 'router', 'sshd_config')],
    },
    { name: 'The keeper', command: [...oomScorePrefix, 'magenta', 'keeper'], user },
    { name: 'code-server', command: [...oomScorePrefix, ...codeServer], user },
  ];
}

export async function runWorkbench(): Promise<void> {
  const log = createLogger('workbench');
  const shutdown = new AbortController();
  void waitForStopSignal().then(() => shutdown.abort());

  mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  mkdirSync(sessionsDirectory, { recursive: true, mode: 0o700 });
  let authorizedPeople = parseAuthorizedPeople(readSettingsFile(settingsFiles.keys));
  function enforceRevocations(): void {
    const keys = readSettingsFile(settingsFiles.keys);
    const people = parseAuthorizedPeople(keys);
    const killProcesses = () =>
      killRevokedProcesses(
        { uid: workbenchUser.uid, gid: moodsGroup.gid },
        authorizedPeople.difference(people),
        people,
      );
    // Kills before the disconnection, which orphans the shells' children, and again for commands that started
    // meanwhile.
    killProcesses();
    endRevokedSessions(keys);
    killProcesses();
    authorizedPeople = people;
  }
  watchSettingsFile(settingsFiles.keys, enforceRevocations);
  // This also removes the session files of closed connections.
  setInterval(enforceRevocations, 60_000).unref();

  await Promise.all(listPrograms().map((program) => superviseProgram(program, shutdown.signal, log)));
}
