// Resolves the server and the token of a command.
import { mkdirSync } from 'node:fs';
import { type Client, createClient } from '../protocol/client/client.ts';
import { getErrorCode, MagentaError } from '../protocol/errors.ts';
import { bypassProxy } from '../system/proxy-bypass.ts';
import { defaultPort, type Home, readFileIfExists, resolveHome, writePrivateFile } from './home.ts';
import { nodeHttpTransport } from './transport.ts';

export interface ConnectionOptions {
  server?: string;
  home?: string;
}

export interface ServerInfo {
  url: string;
  token: string;
  pid: number;
}

interface Credentials {
  /** The URL of the last server that was signed in to. */
  server?: string;
  tokens?: Record<string, string>;
}

const readCredentials = (home: Home): Credentials => JSON.parse(readFileIfExists(home.credentials) ?? '{}');

export function saveCredentials(home: Home, server: string, token?: string): void {
  const { tokens } = readCredentials(home);
  mkdirSync(home.directory, { recursive: true, mode: 0o700 });
  writePrivateFile(
    home.credentials,
    JSON.stringify({ server, tokens: { ...tokens, ...(token && { [server]: token }) } }),
  );
}

/** Returns whether `pid` exists and this user may signal it. */
export function isProcessAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function findRunningServer(home: Home): ServerInfo | undefined {
  const serverInfo: ServerInfo | null = JSON.parse(readFileIfExists(home.serverInfo) ?? 'null');
  if (serverInfo) bypassProxy(serverInfo.url);
  // A killed server leaves a stale server.json.
  return serverInfo && isProcessAlive(serverInfo.pid) ? serverInfo : undefined;
}

function parseServerOrigin(address: string): string {
  const isLoopback = /^(localhost|127\.0\.0\.1)(:|\/|$)/i.test(address);
  const url = URL.parse(address.includes('://') ? address : `${isLoopback ? 'http' : 'https'}://${address}`);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url.origin;
  throw new MagentaError(
    'bad_request',
    `"${address}" is not a server's address. Give one like https://magenta.example.org.`,
  );
}

/** The server is `options.server`, else the one that runs in the home, else the last one that was signed in to. */
export function resolveConnection(options: ConnectionOptions) {
  const home = resolveHome(options.home);
  const serverInfo = findRunningServer(home);
  const credentials = readCredentials(home);
  const server = parseServerOrigin(
    options.server || serverInfo?.url || credentials.server || `127.0.0.1:${defaultPort}`,
  );
  bypassProxy(server);
  const ownerToken = serverInfo?.url === server.replace('//localhost:', '//127.0.0.1:') ? serverInfo.token : undefined;
  const environmentToken = process.env.MAGENTA_TOKEN?.trim();
  return {
    home,
    server,
    ownerToken,
    given: environmentToken,
    token: environmentToken || ownerToken || credentials.tokens?.[server],
  };
}

/**
 * Runs `task` with a client. On `sign_in_required`, signs in with an SSH key, stores the token, and runs `task` again.
 */
export async function withClient<T>(options: ConnectionOptions, task: (client: Client) => Promise<T>): Promise<T> {
  const { home, server, given: environmentToken, token } = resolveConnection(options);
  try {
    return await task(createClient(server, token, nodeHttpTransport));
  } catch (error) {
    if (environmentToken || getErrorCode(error) !== 'sign_in_required') throw error;
    const { signIn } = await import('./sign-in.ts');
    const grant = await signIn(server, 'token');
    saveCredentials(home, server, grant.token);
    return task(createClient(server, grant.token, nodeHttpTransport));
  }
}

/**
 * Returns a function that opens a WebSocket. It reads the token on each call, since the owner's token changes at a
 * restart.
 */
export const createSocketOpener =
  (options: ConnectionOptions, { server }: Client) =>
  (url: string): WebSocket => {
    const { token } = resolveConnection({ ...options, server });
    return new WebSocket(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  };

/** Returns the public URL of the Mood `slug`. On a host, `client.server` is an internal address. */
export async function getMoodUrl(client: Client, slug: string): Promise<string> {
  const isInternalAddress = /^http:\/\/(?!127\.0\.0\.1|localhost)/.test(client.server);
  return `${(isInternalAddress && (await client.health()).url) || client.server}/moods/${slug}/`;
}
