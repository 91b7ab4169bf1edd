// Embedded mode: control in this process, and the keeper and the runners as its children, all on loopback.

import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { startDailyBackups } from '../../backup/schedule.ts';
import { generateToken } from '../../control/access/keys.ts';
import type { Restrictions } from '../../control/context.ts';
import type { Config } from '../../protocol/config/config.ts';
import { getErrorCode, MagentaError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { expandReferences } from '../../protocol/variable-references.ts';
import { readConfig, watchConfig } from '../config-file.ts';
import { findRunningServer, type ServerInfo } from '../connection.ts';
import { startSandboxMonitor } from '../embedded/sandbox-monitor.ts';
import { startWorkers } from '../embedded/workers.ts';
import { waitForStopSignal } from '../exit.ts';
import { type Home, resolveHome, writePrivateFile } from '../home.ts';
import { acquireLock } from '../lock.ts';
import { printLine } from '../terminal.ts';
import { optimizeV8ForSize } from '../v8-flags.ts';

async function initializeHome(home: Home): Promise<void> {
  mkdirSync(home.moods, { recursive: true });
  if (!existsSync(home.controlKey)) writePrivateFile(home.controlKey, generateToken());
  if (!existsSync(home.config))
    writePrivateFile(home.config, await (await import('../embedded/initial-config.ts')).buildInitialConfig());
}

async function startEmbeddedControl(home: Home, config: Config, port: number, getRestrictions: () => Restrictions) {
  const [{ startControl }, { plugins }, { pino }] = await Promise.all([
    import('../../control/control.ts'),
    import('../plugins.ts'),
    import('pino'),
  ]);
  const secret = readFileSync(home.controlKey, 'utf8').trim();
  const expandVariables = (text: string) => expandReferences(text, process.env);
  const log = pino({ level: 'warn' }, process.stderr);
  return startControl({
    recordFile: home.record,
    moodsDirectory: home.moods,
    secret,
    config,
    port,
    log,
    expandVariables,
    plugins,
    restrictions: getRestrictions,
  }).catch((error) => {
    if (getErrorCode(error) !== 'EADDRINUSE') throw error;
    throw new MagentaError('conflict', `Port ${port} is taken. Pass another with --port.`);
  });
}

export async function runEmbeddedServer(options: { home?: string; port: number }): Promise<void> {
  optimizeV8ForSize();
  const { directory } = resolveHome(options.home);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const home = resolveHome(realpathSync(directory));
  const homeLock = acquireLock(home.lock, () => {
    const url = findRunningServer(home)?.url ?? 'another address';
    return `Magenta is already running in ${home.directory}, at ${url}. Stop it, or pass another --home.`;
  });
  const stopped = waitForStopSignal();
  await initializeHome(home);

  const config = readConfig(home.config);
  const workers = startWorkers(home, config);
  const sandboxMonitor = startSandboxMonitor(home, config);
  const control = await startEmbeddedControl(home, config, options.port, sandboxMonitor.getRestrictions).catch(
    async (error) => {
      await Promise.all([sandboxMonitor.stop(), workers.stop()]);
      throw error;
    },
  );
  await sandboxMonitor.subscribe((current, support) => {
    void workers.apply(current, support, control);
    control.reconfigure(current);
  });
  const unwatch = await watchConfig(home.config, sandboxMonitor.setConfig);
  writePrivateFile(
    home.serverInfo,
    JSON.stringify({ url: control.url, token: control.ownerToken, pid: process.pid } satisfies ServerInfo),
  );

  const invitation = await control.inviteOwner();
  const signInHint = invitation
    ? `To sign in as ${invitation.name}, open this link. It works once, within ${limits.loginLinkMinutes} minutes.\n\n  ${invitation.link}`
    : 'Sign in with `magenta login`.';
  printLine(`listening on ${control.url}\n\n${signInHint}\n\nSettings are in ${home.config}. Ctrl+C stops the server.`);

  const stopBackups = startDailyBackups(home);

  await stopped;
  await stopBackups();
  rmSync(home.serverInfo, { force: true });
  await unwatch();
  await sandboxMonitor.stop();
  await workers.stop();
  await control.close();
  homeLock.close();
}
