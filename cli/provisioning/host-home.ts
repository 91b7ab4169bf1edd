import { buildLayout } from '../../host/layout.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { readConfig } from '../config-file.ts';
import { resolveHome } from '../home.ts';
import { withHomeErrors } from './config-edit.ts';

/** Returns a host's home. For an embedded home, throws an error that ends with `embeddedAdvice`. */
export function requireHostHome(homeOption: string | undefined, embeddedAdvice: string) {
  const home = resolveHome(homeOption);
  const config = withHomeErrors(home, () => readConfig(home.config));
  if (!config.host) {
    throw new MagentaError(
      'bad_request',
      `This is for a host, and ${home.config} has no \`host\` section. ${embeddedAdvice}`,
    );
  }
  return { home, layout: buildLayout(home.directory), config };
}
