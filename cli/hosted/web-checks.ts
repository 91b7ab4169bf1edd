// Requests the chat and a preview through this host's Caddy, as a browser would.
import { randomUUID } from 'node:crypto';
import { Agent, request } from 'undici';
import { type Client, createClient } from '../../protocol/client/client.ts';
import { getHostUrl, type HostConfig } from '../../protocol/config/host.ts';
import { getErrorCode, getErrorMessage } from '../../protocol/errors.ts';
import { createFailure, createOk, createWarning, type Finding } from '../findings.ts';

type ScriptRunner = (script: string) => Promise<string>;

function createLoopbackFetcher({ tls }: HostConfig) {
  const dispatcher = new Agent({
    headersTimeout: 30_000,
    connect: {
      lookup: (_name, _options, callback) => callback(null, [{ address: '127.0.0.1', family: 4 }]),
      autoSelectFamily: true,
      // The first request to a host name waits for its certificate.
      timeout: 30_000,
      // Caddy's internal CA is not in the system's trust store, and this connection is on loopback.
      rejectUnauthorized: tls !== 'internal',
    },
  });
  return async (url: unknown, headers = {}) => {
    const response = await request(String(url), { dispatcher, headers, reset: true });
    return { status: response.statusCode, headers: response.headers, text: await response.body.text() };
  };
}

function describeRequestFailure(check: string, { domain, tls }: HostConfig, error: unknown): Finding {
  if (tls === 'acme' && /^ERR_SSL|TIMEOUT/.test(getErrorCode(error) ?? '')) {
    return createWarning(check, `No certificate yet. Point ${domain} and *.${domain} here, and open ports 80 and 443.`);
  }
  return createFailure(check, `${getErrorMessage(error)}. See \`journalctl -u magenta-caddy -u magenta-control\`.`);
}

/** Signs a device in, serves a random marker on a Mood's last port, and fetches it with a preview ticket. */
async function checkPreview(host: HostConfig, owner: Client, runInWorkbench: ScriptRunner): Promise<Finding> {
  // Uses the oldest Mood, so that repeated checks need only one certificate.
  const [mood] = (await owner.moods()).moods.toSorted((a, b) => a.key - b.key);
  const lastPort = mood && (await owner.previews(mood.slug)).ports.at(-1);
  if (!lastPort) return createWarning('preview', 'Not tried, because there is no Mood yet.');

  const marker = randomUUID();
  const serverScript = `http.createServer((_, answer) => answer.end('${marker}', process.exit))
    .on('error', () => console.log('taken'))
    .listen(${lastPort.port}, '127.0.0.1', () => setTimeout(process.exit, 60000, console.log('up')))`;
  const serverStatus = await runInWorkbench(`(setsid nohup node -e "${serverScript}" </dev/null 2>&1 &) | head -n 1`);
  if (serverStatus !== 'up') return createWarning('preview', `Not tried, because port ${lastPort.port} is in use.`);

  const device = createClient(owner.server, (await owner.localGrant('token')).token);
  try {
    const fetchUrl = createLoopbackFetcher(host);
    const enterUrl = `${getHostUrl(host)}/enter?to=${encodeURIComponent(lastPort.url)}`;
    const ticketResponse = await fetchUrl(enterUrl, { authorization: `Bearer ${device.token}` });
    const cookieResponse = await fetchUrl(ticketResponse.headers.location);
    const page = await fetchUrl(lastPort.url, { cookie: String(cookieResponse.headers['set-cookie']).split(';')[0] });
    if (page.text === marker) return createOk('preview', `${lastPort.url} served a word from the workbench`);
    return createFailure(
      'preview',
      `${lastPort.url} answered ${page.status} with an unexpected body. See \`docker logs workbench\`.`,
    );
  } finally {
    await device.signOut((await device.me()).device ?? '');
  }
}

export async function checkWeb(host: HostConfig, owner: Client, runInWorkbench: ScriptRunner): Promise<Finding[]> {
  const chatFinding = await createLoopbackFetcher(host)(`${getHostUrl(host)}/api/health`).then(
    ({ status }) =>
      status === 200
        ? createOk('chat', getHostUrl(host))
        : describeRequestFailure('chat', host, `Caddy answered ${status}`),
    (error) => describeRequestFailure('chat', host, error),
  );
  if (chatFinding.status !== 'ok') return [chatFinding];
  return [
    chatFinding,
    await checkPreview(host, owner, runInWorkbench).catch((error) => describeRequestFailure('preview', host, error)),
  ];
}
