// Implements the plug-in interface for the social agent.

import type { SocialConfig } from '../protocol/config/social.ts';
import { createMutex } from '../protocol/mutex.ts';
import type { Plugin, PluginHost } from '../protocol/plugin/plugin.ts';
import { SignalName } from '../protocol/social/api.ts';
import { createBlueskyClient } from './bluesky/client.ts';
import { collections } from './collections.ts';
import type { SocialContext } from './context.ts';
import { listToolsInHat } from './hats.ts';
import { getNextRun } from './interoception/schedule.ts';
import { updateSignal } from './interoception/signals.ts';
import { runMaintenanceCycle } from './maintenance.ts';
import { createMemoryRouteHandlers } from './memory/memory.ts';
import { buildInstructions, buildRunPrompt } from './prompt.ts';
import { createRouteHandlers } from './routes.ts';
import { endRun, startRun } from './run-lifecycle.ts';
import { getAgentState } from './runs.ts';
import { minute } from './time.ts';
import { dispatchToolCall } from './tool-dispatch.ts';
import { createTools } from './tools.ts';

export interface SocialPlugin extends Plugin {
  social: SocialContext;
  /** Runs a maintenance cycle now, and schedules the next. Never rejects. */
  runMaintenance(): Promise<void>;
}

export async function startSocialPlugin(
  host: PluginHost,
  settings: SocialConfig,
  bluesky = settings.bluesky && createBlueskyClient(settings.bluesky, host),
): Promise<SocialPlugin> {
  const { state, clock, log } = host;
  const social: SocialContext = { ...host, settings, bluesky };
  const tools = createTools(settings);

  // Tool calls and maintenance are serialized, so maintenance never sees a `committing` draft with a request in flight.
  const runExclusive = createMutex();

  let isClosed = false;
  let cancelTimer = () => {};
  const runMaintenance = (): Promise<void> =>
    runExclusive(async () => {
      cancelTimer();
      if (isClosed) return;
      await runMaintenanceCycle(social).catch((error) => log.error(error));
      if (!isClosed) cancelTimer = clock.after(settings.pollMinutes * minute, runMaintenance);
    });

  // Stores each signal that is missing, because pressure is measured from its `since`.
  await host.write((tx) => SignalName.options.map((name) => updateSignal(tx, name, clock.now(), (signal) => signal)));
  void runMaintenance();

  return {
    social,
    collections,
    runMaintenance,
    routes: { ...createRouteHandlers(social, runMaintenance), ...createMemoryRouteHandlers(host) },
    getNextRunTime: (now) => getNextRun(state, settings, now).at,
    onRunStarted: (tx, run, isMentioned) => startRun(social, tx, run, isMentioned),
    onRunEnded: (tx, run, failed) => endRun(social, tx, run, failed),
    buildPrompt: (run) => ({ instructions: buildInstructions(social), prompt: buildRunPrompt(social, run) }),
    listTools: (includeAll) =>
      listToolsInHat(tools, includeAll ? 'none' : getAgentState(state).hat).map(([name, tool]) => ({ name, ...tool })),
    callTool: (run, name, input) => runExclusive(() => dispatchToolCall({ ...social, run }, tools, name, input)),
    close() {
      isClosed = true;
      return runMaintenance();
    },
  };
}
