import { z } from 'zod';

const HttpUrl = z.url({ protocol: /^https?$/, error: 'expected an address such as https://github.example.org' });

const addDefaultScheme = (host: string): string => (host.includes('://') ? host : `http://${host}`);

/** Normalizes to `name`, which matches any port, or to `name:port`. */
const PrivateHost = z
  .string()
  .trim()
  .refine(
    (host) => !host.includes('*') && !/^[^/]+\/\d+$/.test(host) && URL.canParse(addDefaultScheme(host)),
    'expected one name or address, such as ci.internal or 10.0.0.7:8080',
  )
  .transform((host) => new URL(addDefaultScheme(host)).hostname + (/:\d+(?=\/|$)/.exec(host)?.[0] ?? ''));

const WatchConfig = z.strictObject({
  privateHosts: z
    .array(PrivateHost)
    .default([])
    .describe('Hosts that may be watched though their address is not public, each with a port or for all ports.'),
  github: z
    .strictObject({
      token: z
        .string()
        .optional()
        // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the config's own syntax
        .describe("For watches that an admin adds with it. `${NAME}` is taken from the server's environment."),
      url: HttpUrl.transform((url) => new URL(url).origin)
        .default('https://github.com')
        .describe('Another address is taken for a GitHub Enterprise Server.'),
    })
    .prefault({}),
});
export type WatchConfig = z.infer<typeof WatchConfig>;

/** Top-level keys of magenta.yaml for watchlists. */
export const watchConfigFields = { watch: WatchConfig.prefault({}) };

/** Returns `watch` with `expand` applied to the GitHub token, and the secrets to redact. */
export function resolveWatchConfig(
  watch: WatchConfig,
  expand: (text: string) => string,
): { watch: WatchConfig; secrets: string[] } {
  const token = expand(watch.github.token ?? '').trim() || undefined;
  return { watch: { ...watch, github: { ...watch.github, token } }, secrets: token ? [token] : [] };
}
