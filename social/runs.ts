// The stored state of each run, and the agent's state across runs.
import { z } from 'zod';
import type { PluginStateReader, PluginTransaction } from '../protocol/plugin/plugin.ts';
import { Hat, Platform, SignalName } from '../protocol/social/api.ts';
import { defineCollection } from './context.ts';
import type { ToolContext } from './tool.ts';

const Run = z.object({
  id: z.string(),
  startedAt: z.number(),
  /** Undefined if a mention or an approval started the run. */
  signal: SignalName.optional(),
  /** The id of the approved Moltbook draft that the run was started to send. */
  offer: z.string().optional(),
  /** The number of pending Bluesky notifications when the run started. */
  pending: z.number().default(0),
  over: z.boolean().default(false),
  /** Set after three idle runs: this run must take an active step. */
  mustAct: z.boolean().default(false),
  /** Whether the run queued, drafted or committed an action, or wrote to memory. */
  acted: z.boolean().default(false),
  decided: z.boolean().default(false),
  outcomeRecorded: z.boolean().default(false),
  /** The platforms on which the run was shown a notification addressed to the agent. */
  heard: z.array(Platform).default([]),
  /** The id of the draft that the run committed. */
  committed: z.string().optional(),
});
export type Run = z.infer<typeof Run>;

export const runs = defineCollection({ name: 'runs', schema: Run });

export const getRun = (state: PluginStateReader, id: string): Run =>
  state.get(runs, id) ?? Run.parse({ id, startedAt: 0 });

export const updateRun = (tx: PluginTransaction, id: string, changes: Partial<Run>): Run =>
  tx.put(runs, id, { ...getRun(tx, id), ...changes });

/**
 * Adds `platform` to `heard`. Call it before returning a mention or comment, so that the reply must go to `platform`.
 */
export function markRunAddressed({ write, run }: ToolContext, platform: Platform): Promise<unknown> {
  return write((tx) => updateRun(tx, run, { heard: [...new Set([...getRun(tx, run).heard, platform])] }));
}

const AgentState = z.object({
  hat: Hat.default('none'),
  running: z.boolean().default(false),
  publishing: z.boolean().default(false),
  quietUntil: z.number().default(0),
  errorsInARow: z.number().default(0),
  errorsUntil: z.number().default(0),
  burstUntil: z.number().default(0),
  lastCommitAt: z.number().default(0),
  /** The error messages of the last maintenance cycle. */
  trouble: z.string().optional(),
  lastRunAt: z.number().default(0),
  /** The number of consecutive runs with no new notification and no action. */
  unchanged: z.number().default(0),
});
export type AgentState = z.infer<typeof AgentState>;

export const agentStates = defineCollection({ name: 'standing', schema: AgentState });

export const getAgentState = (state: PluginStateReader): AgentState =>
  state.get(agentStates, '') ?? AgentState.parse({});

export const updateAgentState = (tx: PluginTransaction, changes: Partial<AgentState>): AgentState =>
  tx.put(agentStates, '', { ...getAgentState(tx), ...changes });
