// The settings that can change at run time: globally, per agent, per Mood, or per agent in one Mood.
import { z } from 'zod';
import { Harness } from './harness.ts';
import { BooleanFlag, createChoiceSchema, PositiveInteger } from './value-types.ts';

const UsdAmount = z.number().min(0).max(100_000);
const ModelName = z
  .string()
  .trim()
  .regex(/^\w[\w./:@[\]-]{0,199}$/, "expected a model's name, such as sonnet");

const Listening = createChoiceSchema('listening', 'mentions', 'hushed');
export const Effort = createChoiceSchema('low', 'medium', 'high', 'xhigh', 'max');

export const Settings = z.strictObject({
  listening: Listening.default('listening').describe(
    'listening may speak unasked, mentions only answers, and hushed holds mentions too.',
  ),
  harness: Harness.optional().describe('Another harness than its own. It then catches up from the record.'),
  model: ModelName.optional().describe("By default, the harness's own choice."),
  effort: Effort.optional().describe('low, medium, high, xhigh or max.'),
  instructions: z
    .string()
    .trim()
    .max(20_000)
    .default('')
    .describe('Added to its prompt. Every layer counts, the widest first.'),
  cheapModel: ModelName.default('haiku').describe('Screens posts, and keeps the summary.'),
  quietSeconds: PositiveInteger.max(86_400)
    .default(10)
    .describe('The quiet after which it considers posts that are addressed to no agent.'),
  lookAgainMinutes: PositiveInteger.max(10_080)
    .default(30)
    .describe('The quiet after which it looks again. It doubles each time.'),
  restHours: PositiveInteger.max(720).default(12).describe('With no person for this long, it stops looking.'),
  unpromptedMessages: PositiveInteger.default(2).describe('How many it may post with no reply.'),
  considerationsPerHour: z.number().int().min(0).default(6).describe('In one Mood.'),
  unaskedUsdPerDay: UsdAmount.default(10).describe(
    "Its budget for screening, looks and summaries. A Mood's value is a further cap there.",
  ),
  lookUsd: UsdAmount.min(0.01)
    .default(0.5)
    .describe('The least that is set aside for a look, and what a turn of unknown cost counts as.'),
  mentionUsdPerDay: UsdAmount.default(50).describe(
    "Past this, mentions are held. A Mood's value is a further cap there.",
  ),
  wakesPerHour: PositiveInteger.default(30).describe("Mention wakes. A Mood's value is a further cap there."),
  hopLimit: z
    .number()
    .int()
    .min(0)
    .max(100)
    .default(6)
    .describe('Turns that agents may wake in each other before a person posts.'),
  passTier: BooleanFlag.default(false).describe(
    'Whether its full-tier turn wakes an agent that it mentions at full tier.',
  ),
  repeatLimit: PositiveInteger.min(2)
    .default(8)
    .describe('The same call with the same result this often in a row stops the turn.'),
  rotateTokens: PositiveInteger.min(1000)
    .default(400_000)
    .describe('A session that has grown past this is replaced by a new one.'),
  summaries: BooleanFlag.default(true).describe("Whether it keeps a Mood's rolling summary."),
});
export type Settings = z.infer<typeof Settings>;

export const SettingName = Settings.keyof();
export type SettingName = z.infer<typeof SettingName>;

export const SettingValue = z.union([z.string(), z.number(), z.boolean()]);
export type SettingValue = z.infer<typeof SettingValue>;

/** `Settings` with every field optional and no defaults. */
export const PartialSettings = z.strictObject(
  Object.fromEntries(
    Object.entries(Settings.shape).map(([name, field]) => [
      name,
      field
        .unwrap()
        .optional()
        .describe(field.description ?? ''),
    ]),
  ),
) as z.ZodType as z.ZodType<Partial<Settings>>;
