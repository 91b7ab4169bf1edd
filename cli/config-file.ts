import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { watch } from 'chokidar';
import { type Config, parseConfig } from '../protocol/config/config.ts';
import { getErrorMessage } from '../protocol/errors.ts';

export const readConfig = (file: string): Config => parseConfig(readFileSync(file, 'utf8'), file);

/**
 * Calls `onChange` after each valid edit of `file`, and logs each invalid one. Resolves with a function that stops
 * watching.
 */
export async function watchConfig(file: string, onChange: (config: Config) => void): Promise<() => Promise<void>> {
  const watcher = watch(file, { ignoreInitial: true, awaitWriteFinish: { stabilityThreshold: 100, pollInterval: 25 } });
  function reloadConfig(): void {
    try {
      onChange(readConfig(file));
      console.error(`Reloaded ${file}.`);
    } catch (error) {
      console.error(`${getErrorMessage(error)}\nThe last good configuration stays in force.`);
    }
  }
  await once(watcher.on('add', reloadConfig).on('change', reloadConfig), 'ready');
  watcher.on('error', (error) => console.error(`${file} is no longer watched: ${getErrorMessage(error)}`));
  return () => watcher.close();
}
