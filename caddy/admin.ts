import { Client } from 'undici';
import { getErrorMessage, MagentaError } from '../protocol/errors.ts';
import { adminHostname } from './config.ts';

async function requestAdminApi(
  socketPath: string,
  method: 'GET' | 'POST',
  path: string,
  body?: string,
): Promise<string> {
  const origin = `http://${adminHostname}`;
  const client = new Client(origin, { socketPath, headersTimeout: 30_000 });
  try {
    const response = await client
      .request({ method, path, body, headers: { origin, 'content-type': 'application/json' } })
      .catch((error) => {
        const message = `Caddy does not answer (${getErrorMessage(error)}). See \`systemctl status magenta-caddy\`.`;
        throw new MagentaError('unreachable', message);
      });
    const text = await response.body.text();
    if (response.statusCode !== 200)
      throw new MagentaError('bad_config', `Caddy rejected ${method} ${path}: ${text.trim()}`);
    return text;
  } finally {
    await client.destroy();
  }
}

export const readLoadedConfig = async (socketPath: string): Promise<unknown> =>
  JSON.parse(await requestAdminApi(socketPath, 'GET', '/config/'));

/** Loading closes every open WebSocket. If Caddy rejects `config`, the previous configuration stays active. */
export async function loadConfig(socketPath: string, config: object): Promise<void> {
  await requestAdminApi(socketPath, 'POST', '/load', JSON.stringify(config));
}
