// Keeps requests to control and to loopback away from an HTTP proxy, which would see their tokens and cannot reach them.
import type { Agent, AgentOptions } from 'node:http';

const loopbackHosts = ['localhost', '127.0.0.1', '::1'];

/** `NO_PROXY` in both spellings, since programs differ in which they read: the hosts in `env`, loopback, and the host of `url`. */
export function buildNoProxyVariables(env: NodeJS.ProcessEnv, url: string): { NO_PROXY: string; no_proxy: string } {
  const configuredHosts = `${env.NO_PROXY ?? ''},${env.no_proxy ?? ''}`.split(/[\s,]+/).filter(Boolean);
  const hosts = new Set([...configuredHosts, ...loopbackHosts, new URL(url).hostname]);
  // Most programs treat `*` as a wildcard only when it is the whole value.
  const value = hosts.has('*') ? '*' : [...hosts].join();
  return { NO_PROXY: value, no_proxy: value };
}

/**
 * Exempts `url` from the proxy of this process, which has one only under NODE_USE_ENV_PROXY or --use-env-proxy.
 * An https URL keeps the proxy: it is a public address, and the tunnel hides the token.
 */
export function bypassProxy(url: string): void {
  if (!url.startsWith('http:')) return;
  const http = process.getBuiltinModule('node:http');
  const { proxyEnv } = (http.globalAgent as Agent & { options: AgentOptions }).options;
  if (!proxyEnv) return;
  const variables = buildNoProxyVariables(proxyEnv, url);
  if (variables.no_proxy !== proxyEnv.no_proxy) http.setGlobalProxyFromEnv({ ...proxyEnv, ...variables });
}
