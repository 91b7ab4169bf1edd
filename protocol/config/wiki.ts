// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax
import { z } from 'zod';
import { BooleanFlag } from './value-types.ts';

const createUrlSchema = (example: string) =>
  z
    .string()
    .trim()
    .pipe(z.url({ protocol: /^https?$/, error: `expected an address such as ${example}` }));

const NonEmptyString = z.string().trim().min(1);

const isValidExtensionKey = (text: string): boolean => /^[!-~]{32,}$/.test(text);

export const WikiConfig = z
  .strictObject({
    url: createUrlSchema('https://wiki.example.org/wiki/$1')
      .transform((url) => (url.includes('$1') ? url : url.replace(/([^=/])$/, '$1/').concat('$1')))
      .describe('Where [[links]] lead: the address of an article, with $1 for its title.'),
    name: NonEmptyString.max(40).default('the wiki').describe('What the page calls it, as in "Sign in with the wiki".'),
    api: createUrlSchema('https://wiki.example.org/w/api.php')
      .refine((url) => /^[^@?#]+\/api\.php$/.test(url), 'expected an address that ends in /api.php, with no password')
      .optional()
      .describe("The address of MediaWiki's api.php. Without it, links are only links."),
    oauth: z
      .strictObject({
        clientId: NonEmptyString.describe(
          'The key of an OAuth 2 consumer on the wiki. Turns on signing in with the wiki.',
        ),
        clientSecret: NonEmptyString.describe("Its secret. `${NAME}` is taken from the server's environment."),
        groups: z
          .array(NonEmptyString)
          .optional()
          .describe(
            'Admit only these groups of the wiki, and people[].wiki. By default all, or with public: false, none.',
          ),
      })
      .optional(),
    bot: z
      .strictObject({
        username: NonEmptyString.describe('From Special:BotPasswords, such as Magenta@server. It writes deploy logs.'),
        password: NonEmptyString.describe("Its bot password. `${NAME}` is taken from the server's environment."),
      })
      .optional(),
    deployLogs: NonEmptyString.regex(
      /^[^#<>[\]|{}\p{Cc}]{1,50}$/u,
      'expected the title of a page, of 50 characters at most',
    )
      .default('Deploy logs')
      .describe('The page under which the bot keeps the logs of `magenta deploy-log`.'),
    extension: z
      .strictObject({
        key: NonEmptyString.refine(
          (key) => key.includes('${') || isValidExtensionKey(key),
          'expected 32 characters or more, as from `openssl rand -hex 32`',
        ).describe("The wiki's $wgMagentaKey. Turns on purges. `${NAME}` is taken from the server's environment."),
        showPrivate: BooleanFlag.default(false).describe(
          'With `public: false`, still show messages and the status to whoever can read the wiki.',
        ),
      })
      .optional(),
  })
  .refine(({ api, oauth, bot, extension }) => api || !(oauth || bot || extension), {
    path: ['api'],
    error: "oauth, bot and extension need the address of the wiki's api.php",
  });
export type WikiConfig = z.infer<typeof WikiConfig>;

/**
 * Returns `wiki` with `expand` applied to its credentials, the secrets to redact, and a warning for each credential
 * that is unusable after expansion.
 */
export function resolveWikiConfig(
  wiki: WikiConfig | undefined,
  expand: (text: string) => string,
): { wiki: WikiConfig | undefined; secrets: string[]; warnings: string[] } {
  const expandAndTrim = (text: string) => expand(text).trim();
  const oauth = wiki?.oauth && {
    ...wiki.oauth,
    clientId: expandAndTrim(wiki.oauth.clientId),
    clientSecret: expandAndTrim(wiki.oauth.clientSecret),
  };
  const bot = wiki?.bot && { username: expandAndTrim(wiki.bot.username), password: expandAndTrim(wiki.bot.password) };
  const key = expandAndTrim(wiki?.extension?.key ?? '');
  // An unset or short variable must not become a guessable key.
  const extension = wiki?.extension && isValidExtensionKey(key) ? { ...wiki.extension, key } : undefined;
  const secrets = [oauth?.clientSecret, bot?.password, key].flatMap((secret) => secret || []);
  const warnings = [
    oauth?.clientSecret === '' && 'wiki.oauth.clientSecret is empty, so nobody can sign in with the wiki.',
    bot?.password === '' && 'wiki.bot.password is empty, so no deploy log can be kept.',
    wiki?.extension && !extension && 'wiki.extension.key has fewer than 32 characters, so it is not used.',
  ].flatMap((warning) => (warning ? `${warning} Set the secret that it names.` : []));
  return { wiki: wiki && { ...wiki, oauth, bot, extension }, secrets, warnings };
}
