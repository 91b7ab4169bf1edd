import { dirname, extname, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import Docker from 'dockerode';
import { deriveKey, generateToken } from '../../control/access/keys.ts';
import type { HostConstants } from '../../host/desired-state.ts';
import { startHost } from '../../host/host.ts';
import { buildLayout, dockerSocket } from '../../host/layout.ts';
import { planHost, readDesiredState } from '../../host/plan.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { readConfig } from '../config-file.ts';
import { readFileIfExists, resolveHome } from '../home.ts';
import { acquireLock } from '../lock.ts';
import { printList, stripControlCharacters } from '../terminal.ts';
import { requireHostedConfig, watchHostedConfig } from './host-config.ts';
import { createLogger } from './service.ts';

/** Loads this host's context from `configFile`, by default its magenta.yaml. Requires root. */
export function openHost(configFile?: string) {
  if (process.getuid?.() !== 0) throw new MagentaError('forbidden', 'This needs root on the host. Use sudo.');
  const layout = buildLayout();
  const config = requireHostedConfig(readConfig(configFile ?? layout.config));
  const directory = dirname(fileURLToPath(import.meta.resolve('#package')));
  const main = fileURLToPath(new URL(`../main${extname(import.meta.url)}`, import.meta.url));
  const controlKey = readFileIfExists(layout.controlKey)?.trim() || generateToken();
  const machine: HostConstants = {
    layout,
    release: { directory, main: relative(directory, main) },
    controlKey,
    deriveKey: (holder) => deriveKey(controlKey, holder),
  };
  return { machine, config, docker: new Docker({ socketPath: dockerSocket }) };
}

export async function runHostService(): Promise<void> {
  const context = openHost();
  const { machine, config } = context;
  const homeLock = acquireLock(
    resolveHome(machine.layout.home).lock,
    () => 'Another host worker, or a restore, is running here.',
  );
  const worker = startHost({
    ...context,
    key: deriveKey(machine.controlKey, { is: 'host' }),
    log: createLogger('host'),
  });
  await (await watchHostedConfig(machine.layout.config, config, worker.reconfigure)).stopped;
  await worker.close();
  homeLock.close();
}

export async function showPlan(options: { config?: string; json?: boolean }): Promise<void> {
  const { machine, config, docker } = openHost(options.config);
  const { changes, problems } = await planHost(docker, readDesiredState(machine, config));
  printList(changes, options.json, (change) => [change], 'Nothing to change.');
  for (const problem of problems) console.error(`magenta: ${stripControlCharacters(problem)}`);
  if (problems.length > 0) process.exitCode = 1;
}
