import { rmSync, watch } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type Control, startControl } from '../../control/control.ts';
import { buildLayout, containerPaths, getSubnetAddresses, ports } from '../../host/layout.ts';
import { getErrorCode } from '../../protocol/errors.ts';
import { expandReferences } from '../../protocol/variable-references.ts';
import { readConfig } from '../config-file.ts';
import type { ServerInfo } from '../connection.ts';
import { readFileIfExists, writePrivateFile } from '../home.ts';
import { plugins } from '../plugins.ts';
import { optimizeV8ForSize } from '../v8-flags.ts';
import { requireHostedConfig, watchHostedConfig } from './host-config.ts';
import { createLogger } from './service.ts';

export async function runControlService(): Promise<void> {
  optimizeV8ForSize();
  const layout = buildLayout();
  const log = createLogger('control');
  let config = requireHostedConfig(readConfig(layout.config));
  const { control: address, workbench } = getSubnetAddresses(config.host);

  /** Resolves with undefined until the host worker has created the control key and the Docker network. */
  async function tryStartControl(): Promise<Control | undefined> {
    const secret = readFileIfExists(layout.controlKey)?.trim();
    if (!secret) return undefined;
    return startControl({
      recordFile: layout.record,
      moodsDirectory: containerPaths.moods,
      secret,
      config,
      expandVariables: (text) => expandReferences(text, JSON.parse(readFileIfExists(layout.controlSecrets) ?? '{}')),
      plugins,
      port: ports.control,
      network: { address, names: [address] },
      upstreams: { previews: `${workbench}:${ports.previews}`, codePort: ports.code },
      // At the info level, request URLs with search terms and tickets would be logged.
      log: log.child({}, { level: 'warn' }),
    }).catch((error) => (getErrorCode(error) === 'EADDRNOTAVAIL' ? undefined : Promise.reject(error)));
  }

  let instance = await tryStartControl();
  if (!instance) log.info('Waiting for the host worker.');
  while (!instance) instance = await setTimeout(500).then(tryStartControl);

  const { url, ownerToken, reconfigure, close } = instance;
  const { stopped } = await watchHostedConfig(layout.config, config, (next) => {
    config = next;
    reconfigure(next);
  });
  const secretsWatcher = watch(
    layout.home,
    (_, file) => file === basename(layout.controlSecrets) && reconfigure(config),
  );
  writePrivateFile(
    layout.serverInfo,
    JSON.stringify({ url, token: ownerToken, pid: process.pid } satisfies ServerInfo),
  );
  log.info(`listening on ${url}, for ${config.url}`);
  await stopped;
  secretsWatcher.close();
  rmSync(layout.serverInfo, { force: true });
  await close();
}
