// Logging and settings files for the services of a host.
import { readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import { type Logger, pino } from 'pino';
import { containerPaths } from '../../host/layout.ts';

/** Logs JSON lines on stderr, which journald or Docker stores. */
export const createLogger = (name: string): Logger => pino({ name, base: undefined }, process.stderr);

/** In a container, reads the settings file `name`, which the host worker writes. */
export const readSettingsFile = (name: string): string => readFileSync(join(containerPaths.settings, name), 'utf8');

/** The host worker replaces each file atomically, so `onChange` never reads a partial one. */
export function watchSettingsFile(name: string, onChange: () => void): void {
  watch(containerPaths.settings, (_, file) => file === name && onChange()).unref();
}
