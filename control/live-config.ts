import type { Logger } from 'pino';
import type { Config } from '../protocol/config/config.ts';
import { createRedactor } from '../redaction/redactor.ts';

type ExpandVariables = (text: string) => string;

/** Expands the variables in one feature's sections of `config`. Its `secrets` are redacted from then on. */
export type ConfigResolver = (
  config: Config,
  expandVariables: ExpandVariables,
) => Partial<Config> & { secrets: string[]; warnings?: string[] };

/** The config in force, and a redactor of every secret that it has had: a replaced secret may still be pasted. */
export function createLiveConfig(
  options: { config: Config; secret: string; expandVariables?: ExpandVariables; log: Logger },
  resolvers: ConfigResolver[],
) {
  const { expandVariables = String, log } = options;
  const knownSecrets = new Set<string>();
  const redactor = createRedactor([]);

  function addSecrets(secrets: string[]): void {
    if (secrets.every((secret) => knownSecrets.has(secret))) return;
    for (const secret of secrets) knownSecrets.add(secret);
    Object.assign(redactor, createRedactor([...knownSecrets]));
  }

  function resolveConfig(config: Config): Config {
    const results = resolvers.map((resolve) => resolve(config, expandVariables));
    addSecrets([options.secret, ...results.flatMap(({ secrets }) => secrets)]);
    for (const warning of results.flatMap(({ warnings = [] }) => warnings)) log.warn(warning);
    return Object.assign({ ...config }, ...results.map(({ secrets, warnings, ...sections }) => sections));
  }

  let currentConfig = resolveConfig(options.config);
  return {
    redactor,
    expandVariables,
    addSecrets,
    getConfig: () => currentConfig,
    setConfig(config: Config): void {
      currentConfig = resolveConfig(config);
    },
  };
}
