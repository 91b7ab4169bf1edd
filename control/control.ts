import type { Logger } from 'pino';
import type { LoginGrant } from '../protocol/api/core.ts';
import type { Config } from '../protocol/config/config.ts';
import type { HttpClient } from '../protocol/plugin/http-client.ts';
import type { PluginSource } from '../protocol/plugin/plugin.ts';
import { findOwner } from './access/callers.ts';
import { issueGrant } from './access/devices.ts';
import { type Claim, deriveKey, generateToken } from './access/keys.ts';
import { type Clock, systemClock } from './clock.ts';
import type { Context } from './context.ts';
import { createCore } from './core.ts';
import { createArchiveFeature } from './features/archive/feature.ts';
import { heightsFeature } from './features/heights/feature.ts';
import { hostingFeature } from './features/hosting/feature.ts';
import { previewsFeature } from './features/previews/feature.ts';
import type { Upstreams } from './features/previews/hostnames.ts';
import { createWatchFeature } from './features/watch/feature.ts';
import { wikiFeature } from './features/wiki/feature.ts';
import { createServer } from './http/server.ts';
import type { Tool } from './http/tool.ts';
import { createLiveConfig } from './live-config.ts';
import { sendOutboundRequest } from './outbound-http.ts';
import coreTables from './record/core-tables.ts';
import { RecordStore } from './record/record.ts';

const features = [
  previewsFeature,
  hostingFeature,
  heightsFeature,
  wikiFeature,
  createWatchFeature(wikiFeature),
  createArchiveFeature(wikiFeature),
];

/** Whoever opens a server's record for writing passes it all of these. */
export const tableSets = [coreTables, ...features.flatMap(({ tables }) => tables ?? [])];

export interface ControlOptions {
  recordFile: string;
  moodsDirectory: string;
  secret: string;
  /** Expands the `${NAME}` variables of control's own secrets in the config. */
  expandVariables?(text: string): string;
  config: Config;
  /** 0 selects any free port. */
  port: number;
  /** On a host: the address to bind instead of loopback, and the names by which the proxy and the workers reach it. */
  network?: { address: string; names: string[] };
  log: Logger;
  /** On a host: where previews and code-server are reached. */
  upstreams?: Upstreams;
  plugins?: PluginSource[];
  /** Under `magenta up`. Call `reconfigure` when its result changes. */
  restrictions?: Context['restrictions'];
  clock?: Clock;
  /** Replaces the HTTP client for outbound requests. */
  httpClient?: HttpClient;
}

export interface Control {
  url: string;
  /** Acts as the config's first admin until control stops. For the account that runs the server. */
  ownerToken: string;
  /** Every route, as "METHOD /path". */
  routes: string[];
  /** The tools at /mcp, by name. */
  tools: Record<string, Tool>;
  services: ReturnType<typeof createCore>['services'];
  deriveWorkerKey(worker: Exclude<Claim, { is: 'harness' }>): string;
  /** A sign-in link for the config's first admin, if there is one. */
  inviteOwner(): Promise<LoginGrant | undefined>;
  reconfigure(config: Config): void;
  close(): Promise<void>;
}

/** Opens the record and starts the server. Resolves once it is listening. */
export async function startControl(options: ControlOptions): Promise<Control> {
  const { recordFile, moodsDirectory, secret, port, network, upstreams, restrictions, log } = options;
  const { clock = systemClock, httpClient = sendOutboundRequest } = options;
  const liveConfig = createLiveConfig(
    options,
    features.flatMap(({ resolveConfig }) => resolveConfig ?? []),
  );
  const config = liveConfig.getConfig;
  const record = new RecordStore(recordFile, liveConfig.redactor, clock, tableSets, (error) => log.error(error));
  const { externalAccounts } = wikiFeature;
  const context: Context = {
    record,
    config,
    restrictions,
    externalAccounts,
    clock,
    log,
    secret,
    moodsDirectory,
    httpClient,
  };
  const core = createCore(context, options.plugins ?? [], liveConfig);
  const { services } = core;

  const isProxied = network !== undefined;
  const deployment = { upstreams, isProxied, isHosted: upstreams !== undefined, getServerUrl: () => url };
  const runningFeatures = features.map((feature) => feature.start({ ...services, ...deployment }));
  for (const feature of runningFeatures) core.addFeature(feature);
  await core.reconcileState();

  const ownerToken = generateToken();
  const { app, routes } = await createServer(context, [core, ...runningFeatures], {
    ownerToken,
    names: network?.names ?? [],
    proxied: isProxied,
  });
  async function close(): Promise<void> {
    for (const feature of runningFeatures) feature.close?.();
    await core.close(app);
  }
  const url: string = await app.listen({ host: network?.address ?? '127.0.0.1', port }).catch(async (error) => {
    await close();
    throw error;
  });
  services.hooks.call('serverStarted');

  return {
    url,
    ownerToken,
    routes,
    tools: core.tools,
    services,
    deriveWorkerKey: (worker) => deriveKey(secret, worker),
    async inviteOwner() {
      const owner = findOwner(config());
      return owner && issueGrant(context, url, { person: owner.name, key: null }, 'link');
    },
    reconfigure(nextConfig) {
      liveConfig.setConfig(nextConfig);
      services.hooks.call('configChanged');
    },
    close,
  };
}
