// Starts the plug-ins that the config names, and notifies them of their runs.

import { isDeepStrictEqual } from 'node:util';
import { MagentaError } from '../../protocol/errors.ts';
import { createMutex } from '../../protocol/mutex.ts';
import type {
  Plugin,
  PluginHost,
  PluginSource,
  PluginToolResult,
  PluginTransaction,
} from '../../protocol/plugin/plugin.ts';
import { type Context, runInBackground } from '../context.ts';
import { insertMood } from '../moods/lifecycle.ts';
import { getMoodByKey } from '../moods/moods.ts';
import { isStorageFailure } from '../record/database.ts';
import type { Transaction } from '../record/record.ts';
import { findTurnById, type Turn } from '../record/turns.ts';
import { findHaltReason, findLastContextUsage } from './agent-status.ts';
import { createStateReader, createStateWriter, listStateFaults, type PluginBinding } from './state.ts';

/** The time `at` of the next run that the plug-in of `agent` requests in its Mood. */
export interface ScheduledPluginRun {
  agent: string;
  mood: number;
  at: number;
}

interface SecretResolver {
  /** Expands each `${NAME}` in `text`. */
  expandVariables(text: string): string;
  /** Adds `secrets` to the redactor. */
  addSecrets(secrets: string[]): void;
}

interface RunningPlugin extends PluginBinding {
  /** Undefined once `instance` is being closed. */
  settings: unknown;
  instance: Plugin;
  /** Cached, because the wake rules run for every post. It is recomputed once it has passed or the plug-in has written. */
  nextRunAt: number;
}

export class Plugins {
  readonly sources: PluginSource[];
  readonly #context: Context;
  readonly #secrets: SecretResolver;
  readonly #pluginsByMood = new Map<number, RunningPlugin>();
  readonly #listeners: ((mood: number) => void)[] = [];
  readonly #runExclusive = createMutex();
  #hasScheduleChanged = false;
  #isClosed = false;

  constructor(context: Context, sources: PluginSource[], secrets: SecretResolver) {
    this.#context = context;
    this.sources = sources;
    this.#secrets = secrets;
  }

  /** Makes the running plug-ins match the config. Their secrets are added to the redactor synchronously. */
  applyConfig(): Promise<void> {
    const { expandVariables, addSecrets } = this.#secrets;
    function resolveSecret(template: string): string {
      const secret = expandVariables(template).trim();
      addSecrets([secret]);
      return secret;
    }
    const configuredPlugins = (this.#isClosed ? [] : this.#context.config().agents).flatMap((agent) =>
      this.sources.flatMap((source) => {
        const settings = source.resolveSettings(agent, resolveSecret);
        return settings === undefined ? [] : [{ source, agent: agent.name, settings }];
      }),
    );
    return this.#runExclusive(async () => {
      for (const running of [...this.#pluginsByMood.values()]) {
        const configured = configuredPlugins.find(
          ({ source, agent }) => source.name === running.plugin && agent === running.agent,
        );
        if (isDeepStrictEqual(configured?.settings, running.settings)) continue;
        // A plug-in that is being replaced keeps its binding, so that its Mood never allows the full tier meanwhile.
        if (!configured) this.#pluginsByMood.delete(running.mood);
        running.settings = undefined;
        await running.instance.close();
      }
      for (const { source, agent, settings } of configuredPlugins)
        if (this.#findPlugin(source.name, agent)?.settings === undefined)
          await this.#startPlugin(source, agent, settings);
    });
  }

  /** `listener` receives the key of a plug-in's Mood after each commit in which the plug-in had write access. */
  subscribe(listener: (mood: number) => void): void {
    this.#listeners.push(listener);
  }

  /** Whether a plug-in has written its state since the last call of `listScheduledRuns`. */
  get hasScheduleChanged(): boolean {
    return this.#hasScheduleChanged;
  }

  get bindings(): PluginBinding[] {
    return [...this.#pluginsByMood.values()];
  }

  getPlugin(plugin: string, agent: string): Plugin {
    const running = this.#findPlugin(plugin, agent);
    if (!running)
      throw new MagentaError('not_found', `No agent "${agent}" has a \`${plugin}:\` block in magenta.yaml.`);
    return running.instance;
  }

  /** Undefined if the plug-in was removed from the config during the run. */
  findPluginForTurn({ mood }: Turn): Plugin | undefined {
    return this.#pluginsByMood.get(mood)?.instance;
  }

  /** Waits while a plug-in is being replaced, so that two instances never use the same state. */
  async callTool(turn: Turn, tool: string, input: unknown): Promise<PluginToolResult | undefined> {
    await this.#runExclusive(() => {});
    return this.findPluginForTurn(turn)?.callTool(turn.id, tool, input);
  }

  /** Notifies each plug-in if its run has ended, with any outcome, and returns the time of each one's next run. */
  listScheduledRuns(tx: Transaction): ScheduledPluginRun[] {
    const now = this.#context.clock.now();
    this.#hasScheduleChanged = false;
    return [...this.#pluginsByMood.values()].map((running) => {
      const { agent, mood, instance } = running;
      const runId = tx.get<{ run: string | null }>('SELECT run FROM plugin_seats WHERE mood = ?', mood)?.run;
      const outcome = runId ? findTurnById(tx, runId)?.outcome : undefined;
      try {
        if (runId && outcome) {
          tx.run('UPDATE plugin_seats SET run = NULL WHERE mood = ?', mood);
          instance.onRunEnded(this.#openTransaction(tx, running), runId, outcome === 'failure');
        }
        if (running.nextRunAt <= now) running.nextRunAt = instance.getNextRunTime(now);
      } catch (error) {
        // This runs in every wake decision, and one agent's corrupt state must not block the wakes of the others.
        if (isStorageFailure(error)) throw error;
        this.#context.log.error(error);
        running.nextRunAt = Infinity;
      }
      return { agent, mood, at: running.nextRunAt };
    });
  }

  notifyRunStarted(tx: Transaction, mood: number, run: string, isRequested: boolean): void {
    const running = this.#pluginsByMood.get(mood);
    tx.run('UPDATE plugin_seats SET run = ? WHERE mood = ?', run, mood);
    running?.instance.onRunStarted(this.#openTransaction(tx, running), run, isRequested);
  }

  listFaults(): string[] {
    const { sql } = this.#context.record;
    return [...this.#pluginsByMood.values()].flatMap((running) =>
      listStateFaults(sql, running, running.instance.collections),
    );
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.applyConfig();
  }

  #findPlugin(plugin: string, agent: string): RunningPlugin | undefined {
    return this.#pluginsByMood.values().find((running) => running.plugin === plugin && running.agent === agent);
  }

  #openTransaction(tx: Transaction, binding: PluginBinding): PluginTransaction {
    const running = this.#pluginsByMood.get(binding.mood);
    if (running) running.nextRunAt = 0;
    for (const listener of this.#listeners) tx.afterCommit(() => listener(binding.mood));
    return createStateWriter(this.#context, tx, binding);
  }

  async #startPlugin(source: PluginSource, agent: string, settings: unknown): Promise<void> {
    const context = this.#context;
    const { record, clock, log, httpClient } = context;
    const { name: plugin } = source;
    const mood = await record.write((tx) => {
      const storedBinding = tx.get<PluginBinding>(
        'SELECT mood FROM plugin_seats WHERE plugin = ? AND agent = ?',
        plugin,
        agent,
      );
      if (storedBinding) return storedBinding.mood;
      const { key } = insertMood(context, tx, agent, `${agent} ${plugin}`, `${agent.replaceAll('_', '-')}-${plugin}`);
      tx.run('INSERT INTO plugin_seats VALUES (?, ?, ?, NULL)', key, plugin, agent);
      return key;
    });
    const binding = { plugin, agent, mood };
    const host: PluginHost = {
      agent,
      getMoodSlug: () => getMoodByKey(record.sql, mood).slug,
      clock,
      log,
      httpClient,
      state: createStateReader(record.sql, mood),
      write: (command) =>
        record.write((tx) => {
          this.#hasScheduleChanged = true;
          return command(this.#openTransaction(tx, binding));
        }),
      findHaltReason: () => findHaltReason(context, binding),
      findContextUsage: () => findLastContextUsage(record.sql, binding),
    };
    this.#pluginsByMood.set(mood, { ...binding, settings, instance: await source.start(host, settings), nextRunAt: 0 });
    // The new instance has no schedule yet. An empty write makes the wake rules read it.
    runInBackground(
      context,
      host.write(() => {}),
    );
  }
}
