// The plug-in interface. A plug-in gives one agent its own Mood, and turns there, called runs, that have only the
// plug-in's tools. It runs in control's process, and `cli/` passes it to control.
import type { z } from 'zod';
import type { Agent } from '../config/config.ts';
import type { HttpClient } from './http-client.ts';

/** A keyed collection of stored documents of one schema. */
export interface Collection<Value> {
  name: string;
  /** Validated on each write, and by `magenta verify`. */
  schema: z.ZodType<Value>;
  /** Returns the tag of `value`, by which `list` and `count` can filter. */
  tag?(value: Value): string;
  /** The collection holds credentials, so it is stored unredacted. All others are redacted. */
  secret?: boolean;
}

export interface CollectionQuery {
  /** Matches documents that have any of these tags. */
  tags?: string[];
  /** Matches documents that were created at or after this time. */
  since?: number;
  /** Sorts by creation time, descending. The default is ascending. */
  newestFirst?: boolean;
  offset?: number;
  limit?: number;
}

export interface PluginStateReader {
  get<Value>(collection: Collection<Value>, key: string): Value | undefined;
  list<Value>(collection: Collection<Value>, query?: CollectionQuery): Value[];
  count<Value>(collection: Collection<Value>, query?: CollectionQuery): number;
}

/** One atomic, durable transaction of the record. */
export interface PluginTransaction extends PluginStateReader {
  /** Returns the stored value, which is redacted. */
  put<Value>(collection: Collection<Value>, key: string, value: Value): Value;
  remove<Value>(collection: Collection<Value>, key: string): void;
  /** Removes the documents that were created before `before`, and have one of `tags` if that is given. */
  prune<Value>(collection: Collection<Value>, before: number, tags?: string[]): void;
  /** Posts a notice in the agent's Mood. */
  postNotice(text: string): void;
  /** Posts a card that asks a trusted person to approve or reject `subject`. Returns its seq. */
  postCard(subject: string, text: string): number;
  settleCard(card: number, verdict: 'approved' | 'rejected' | 'withdrawn', by?: string): void;
}

/** The services that control provides to a plug-in. */
export interface PluginHost {
  agent: string;
  /** Returns the slug of the plug-in's Mood. */
  getMoodSlug(): string;
  clock: { now(): number; after(ms: number, task: () => void): () => void };
  log: { error(error: unknown): void };
  httpClient: HttpClient;
  state: PluginStateReader;
  /** Resolves once the transaction is durable and the wake rules have run. It is rolled back if `callback` throws. */
  write<Result>(callback: (tx: PluginTransaction) => Result): Promise<Result>;
  /** Returns why the agent must not act now, if it must not: AZ5, a hush, its budget, or an archived Mood. */
  findHaltReason(): string | undefined;
  /** Returns the context window's usage at the end of the latest run. */
  findContextUsage(): { usedTokens: number; windowTokens: number } | undefined;
}

export interface ToolListing {
  name: string;
  description: string;
  input: z.ZodObject;
}

export interface PluginToolResult {
  /** Sent to the model as JSON. */
  output: object;
  error?: boolean;
  /** Control stops the run. */
  stop?: boolean;
}

/** The permission that a route requires: read access, a key device, a trusted person, or an admin. */
export type PluginRouteAccess = 'read' | 'manage' | 'instruct' | 'moderate';

export interface PluginRoute {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Relative to /api/<the plug-in's name>/:agent. */
  path: string;
  access: PluginRouteAccess;
  summary: string;
  params?: z.ZodObject;
  /** The query of a GET, and otherwise the body. */
  input?: z.ZodObject;
  response: z.ZodType;
}

/** `callerName` is the name of the calling person, or empty for another caller. */
export type PluginRouteHandlers<Routes extends Record<string, PluginRoute>> = {
  [Name in keyof Routes]: (
    input: z.infer<Routes[Name]['params'] & z.ZodType> & z.infer<Routes[Name]['input'] & z.ZodType>,
    callerName: string,
  ) => z.infer<Routes[Name]['response']> | Promise<z.infer<Routes[Name]['response']>>;
};

/** A run is identified by the id of its turn. */
export interface Plugin {
  /**
   * Returns the time of the next run, or Infinity. A pure function of the state and `now`. The wake rules may delay the
   * run.
   */
  getNextRunTime(now: number): number;
  /** Called in the transaction that starts `run`. `isRequested` means that a trusted person's mention caused it. */
  onRunStarted(tx: PluginTransaction, run: string, isRequested: boolean): void;
  /** Called in the transaction that ends `run`, before another run starts. */
  onRunEnded(tx: PluginTransaction, run: string, hasFailed: boolean): void;
  /** Each run is a new session, so the prompt must hold its whole context. */
  buildPrompt(run: string): { instructions: string; prompt: string };
  /** A tool call may change this list. `includeAll` is for a harness that lists tools only once. */
  listTools(includeAll: boolean): ToolListing[];
  /** Accepts any `tool` and `input`, and never rejects. */
  callTool(run: string, tool: string, input: unknown): Promise<PluginToolResult>;
  routes: Record<string, (input: never, callerName: string) => unknown>;
  /** Every collection that the plug-in writes. */
  collections: Collection<unknown>[];
  /** Resolves once the plug-in's last write has finished. */
  close(): Promise<void>;
}

/** A plug-in's declaration, which is available before its code is loaded. */
export interface PluginSource<Settings = unknown> {
  name: string;
  routes: Record<string, PluginRoute>;
  /**
   * Returns undefined if `agent` does not use the plug-in. `resolveSecret` expands `${NAME}`, and registers the value
   * for redaction.
   */
  resolveSettings(agent: Agent, resolveSecret: (secret: string) => string): Settings | undefined;
  /** Called again when `settings` change, after the previous instance has closed. */
  start(host: PluginHost, settings: Settings): Promise<Plugin>;
}
