import type { DesiredState } from '../../host/desired-state.ts';
import type { Config } from '../../protocol/config/config.ts';
import { getHostUrl } from '../../protocol/config/host.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { watchConfig } from '../config-file.ts';
import { waitForStopSignal } from '../exit.ts';

type HostedConfig = DesiredState['config'];

export function requireHostedConfig(config: Config): HostedConfig {
  const { host } = config;
  if (!host) throw new MagentaError('bad_config', 'magenta.yaml has no `host:`. Add it, with the `domain:` under it.');
  return { ...config, host, url: getHostUrl(host) };
}

/**
 * Calls `onChange` after each valid edit of `file`. `stopped` resolves on a stop signal, or when the subnet changes:
 * that changes control's address, so systemd must restart the service.
 */
export async function watchHostedConfig(
  file: string,
  initialConfig: HostedConfig,
  onChange: (config: HostedConfig) => void,
) {
  const subnetChange = Promise.withResolvers<void>();
  const unwatch = await watchConfig(file, (config) => {
    const next = requireHostedConfig(config);
    if (next.host.subnet === initialConfig.host.subnet) onChange(next);
    else subnetChange.resolve();
  });
  return { stopped: Promise.race([waitForStopSignal(), subnetChange.promise]).then(unwatch) };
}
