// The schemas of the routes for settings, spending, moderation and memory.
import { z } from 'zod';
import { SettingName, SettingValue } from '../config/settings.ts';
import { Cause, Event, Tier } from '../events.ts';
import { createBoundedTextSchema } from './core.ts';

/** With neither `agent` nor `mood`, the scope is the whole server. */
export const SettingScope = z.object({
  agent: z.string().max(100).toLowerCase().optional(),
  mood: z.string().max(1000).optional(),
});
export type SettingScope = z.infer<typeof SettingScope>;

const SettingLayer = z.object({
  from: z.enum(['default', 'config', 'setting']),
  agent: z.string().optional(),
  mood: z.string().optional(),
  value: SettingValue.optional(),
  until: z.string().optional(),
  by: z.string().optional(),
});
export type SettingLayer = z.infer<typeof SettingLayer>;

export const SettingsResponse = z.object({
  settings: z.array(
    z.object({
      name: SettingName,
      description: z.string(),
      type: z.enum(['text', 'number', 'flag', 'choice']),
      choices: z.array(z.string()).optional(),
      layers: z
        .array(SettingLayer)
        .describe('The widest first. The last is in force, except that instructions add up.'),
      others: z.array(SettingLayer).describe('What is set only for some of the agents or Moods that were asked about.'),
    }),
  ),
});
export type SettingsResponse = z.infer<typeof SettingsResponse>;

export const SettingChange = SettingScope.extend({
  name: SettingName,
  value: SettingValue.nullable().describe('Null removes it, so that the wider layer holds again.'),
  minutes: z.number().int().min(1).max(525_600).optional().describe('For this long. By default, until it is changed.'),
});
export type SettingChange = z.input<typeof SettingChange>;

export const SpendingReport = z.object({
  rows: z.array(
    z.object({
      day: z.string().describe('In UTC.'),
      agent: z.string(),
      mood: z.string(),
      cause: Cause,
      turns: z.number(),
      costUsd: z.number().describe('Of the turns whose cost is known.'),
      unknown: z.number().describe('Turns whose cost is not.'),
      tokens: z.number(),
    }),
  ),
  budgets: z
    .array(
      z.object({ agent: z.string(), is: z.enum(['unasked', 'mentions']), spentUsd: z.number(), capUsd: z.number() }),
    )
    .describe('Over the last 24 hours.'),
});
export type SpendingReport = z.infer<typeof SpendingReport>;

export const ToggleRequest = z.object({
  on: z.boolean().default(true),
  reason: z.string().trim().max(500).default(''),
});

const Heap = z.object({
  id: z.string(),
  seq: z.number(),
  mood: z.string(),
  agent: z.string(),
  tier: Tier,
  start: z.enum(['new', 'fork', 'compaction']),
  at: z.string(),
});
export const HeapList = z.object({ heaps: z.array(Heap) });
export type HeapList = z.infer<typeof HeapList>;

export const Era = z.object({
  id: z.string(),
  name: z.string(),
  from: z.string(),
  to: z.string().optional().describe('Where the next one starts.'),
});
export type Era = z.infer<typeof Era>;
export const EraList = z.object({ eras: z.array(Era) });
export type EraList = z.infer<typeof EraList>;

export const NewEra = z.object({
  name: createBoundedTextSchema('A name', 100),
  from: z.coerce.date().optional().describe('By default, now.'),
});

export const EraSummary = Era.extend({
  moods: z.array(
    z.object({
      slug: z.string(),
      title: z.string(),
      messages: z.number(),
      first: z.string().describe("Its first message's id."),
    }),
  ),
  authors: z.array(z.object({ name: z.string(), messages: z.number() })),
});
export type EraSummary = z.infer<typeof EraSummary>;

export const SummaryState = z.object({
  summary: Event.optional().describe('The newest `summary` event, which covers the messages from `first` to `last`.'),
  since: z.number().describe('Messages after it, counted up to 1,000.'),
  pending: z.boolean().describe('A newer one has been asked for.'),
});
export type SummaryState = z.infer<typeof SummaryState>;
