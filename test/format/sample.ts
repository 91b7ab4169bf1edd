// A sample of one format: a record with its media and config, and the API responses from when it was generated.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { socialPlugin } from '../../cli/plugins.ts';
import { startControl } from '../../control/control.ts';
import { parseConfig } from '../../protocol/config/config.ts';
import { startSocialPlugin } from '../../social/plugin.ts';
import { createManualClock } from '../support/control.ts';
import { sendRequest } from '../support/http.ts';
import { createInMemoryBluesky } from '../support/social/bluesky-in-memory.ts';
import { createTempDirectory } from '../support/temp-files.ts';

export const sampleOf = (format) => join(import.meta.dirname, '../fixtures/formats', `${format}`);

/** Starts control on a copy of `directory`, with the clock at `at`, no workers and no outbound HTTP. */
export async function openSample(directory, { at, token }) {
  const root = createTempDirectory();
  cpSync(directory, root, { recursive: true });
  const clock = createManualClock(at);
  const control = await startControl({
    recordFile: join(root, 'record.db'),
    moodsDirectory: '/moods',
    secret: 'the-secret-of-control',
    config: parseConfig(readFileSync(join(root, 'magenta.yaml'), 'utf8'), 'magenta.yaml'),
    plugins: [
      {
        ...socialPlugin,
        start: (host, settings) => startSocialPlugin(host, settings, createInMemoryBluesky(clock.now)),
      },
    ],
    httpClient: () => Promise.reject(new Error('Unexpected outbound request.')),
    log: pino({ level: 'silent' }),
    port: 0,
    clock,
  });
  onTestFinished(() => control.close());
  const callApi = (method, path, body) => sendRequest(control.url, method, path, { token, body });
  const getJson = async (path) => (await callApi('GET', path)).json;
  return { url: control.url, ask: callApi, get: getJson };
}
