// The schema of an agent's `social:` block. Only control reads it; it is not passed to a runner or a container.
import { z } from 'zod';
import { MagentaError } from '../errors.ts';
import { PositiveInteger } from './value-types.ts';

export const fraction = z.number().min(0).max(1);
const weight = z.number().min(0).max(100);

const baseUrl = z
  .url({ protocol: /^https?$/, error: 'expected an address that starts with https://' })
  .transform((url) => url.replace(/\/+$/, ''));

const timeOfDay = z
  .string({ error: 'expected a time such as "23:00"' })
  .trim()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'expected a time such as "23:00"');

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const account = z
  .string()
  .trim()
  .transform((name) => (name.startsWith('did:') ? name : name.replace(/^@/, '').toLowerCase()));

const submolt = z
  .string()
  .trim()
  .toLowerCase()
  .transform((name) => name.replace(/^\/?m\//, ''));

// biome-ignore lint/suspicious/noTemplateCurlyInString: this is the config's own syntax
const secretDescription = "`${NAME}` is taken from the server's secrets.";

export const SocialConfig = z
  .strictObject({
    bluesky: z
      .strictObject({
        handle: account.describe("Of the agent's account."),
        password: z.string().describe(`An app password. ${secretDescription}`),
        service: baseUrl.default('https://bsky.social').describe("The account's PDS."),
        plc: baseUrl.default('https://plc.directory').describe('Where DIDs are looked up.'),
        bots: z.array(account).default([]).describe('Handles or DIDs of bots that do not label themselves.'),
        consenting: z.array(account).default([]).describe('Handles or DIDs of people who welcome its replies.'),
      })
      .optional(),
    moltbook: z
      .strictObject({
        apiKey: z.string().describe(secretDescription),
        url: baseUrl.default('https://www.moltbook.com/api/v1').describe('Of its API.'),
        submolts: z.array(submolt).default([]).describe('Those that it subscribes to. With any, it posts in no other.'),
      })
      .optional(),
    timeZone: z
      .string()
      .trim()
      .refine(isTimeZone, 'expected a time zone such as America/Chicago')
      .default('America/Chicago')
      .describe('For its sleep.'),
    sleep: z
      .strictObject({
        from: timeOfDay.default('23:00').describe('It starts nothing on Bluesky from then.'),
        to: timeOfDay.default('07:00').describe('The same time as `from` means no sleep.'),
      })
      .prefault({}),
    pollMinutes: PositiveInteger.max(1440)
      .default(5)
      .describe('How often notifications are fetched. No model is asked.'),
    weights: z
      .strictObject({
        information: weight.default(1).describe('Of `voi`, in the control law.'),
        optionality: weight.default(0.5).describe('Of `optionality`.'),
        risk: weight.default(1).describe('Of `risk`.'),
        fatigue: weight.default(1).describe('Of `fatigue`.'),
      })
      .prefault({}),
    thresholds: z
      .strictObject({
        ignore: fraction.default(0.35).describe('A candidate with less salience is dropped.'),
        store: fraction.default(0.5).describe('With less, it is only noted. From here on it is queued.'),
        work: fraction.default(0.7).describe('From here on it may be committed.'),
        confidence: fraction.default(0.55).describe('A draft with less does not pass preflight.'),
      })
      .refine(({ ignore, store, work }) => ignore <= store && store <= work, 'expected ignore <= store <= work')
      .prefault({}),
  })
  .refine(({ bluesky, moltbook }) => bluesky || moltbook, 'expected `bluesky:`, `moltbook:` or both under it');
export type SocialConfig = z.infer<typeof SocialConfig>;

/** The error for the empty config value `key`. An unset `${NAME}` resolves to the empty string. */
export const createEmptySecretError = (key: string): MagentaError =>
  new MagentaError(
    'bad_config',
    `\`${key}\` is empty. Set the variable that it names before \`magenta up\`, or on a host with \`magenta secret set\`.`,
  );

export const resolveSocialSecrets = (
  social: SocialConfig,
  resolveSecret: (secret: string) => string,
): SocialConfig => ({
  ...social,
  bluesky: social.bluesky && { ...social.bluesky, password: resolveSecret(social.bluesky.password) },
  moltbook: social.moltbook && { ...social.moltbook, apiKey: resolveSecret(social.moltbook.apiKey) },
});
