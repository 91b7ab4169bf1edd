// Constructs the layers below `features/`, and connects them.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemAuthor } from '../protocol/events.ts';
import { az5File } from '../protocol/limits.ts';
import type { PluginSource } from '../protocol/plugin/plugin.ts';
import { MediaStore } from './chat/media.ts';
import { PushNotifier } from './chat/push.ts';
import { TypingTracker } from './chat/typing.ts';
import { hour } from './clock.ts';
import { type Context, runInBackground } from './context.ts';
import { Hooks } from './hooks.ts';
import type { RunningFeature } from './http/feature.ts';
import { LiveSubscribers } from './http/live-subscribers.ts';
import { addMcpRoutes } from './http/mcp.ts';
import type { App } from './http/route.ts';
import { addAgentRoutes } from './http/routes/agents.ts';
import { addChatRoutes } from './http/routes/chat.ts';
import { addLiveRoute } from './http/routes/live.ts';
import { addLoginRoutes } from './http/routes/login.ts';
import { addMemoryRoutes } from './http/routes/memory.ts';
import { addMoodRoutes } from './http/routes/moods.ts';
import { addPluginRoutes } from './http/routes/plugins.ts';
import { addRecordRoutes } from './http/routes/record.ts';
import { addThreadRoutes } from './http/routes/threads.ts';
import { addWorkerRoutes } from './http/routes/workers.ts';
import type { Tool } from './http/tool.ts';
import { createMediaTools } from './http/tools/media.ts';
import { createMemoryTools } from './http/tools/memory.ts';
import { createWorkTools } from './http/tools/work.ts';
import type { createLiveConfig } from './live-config.ts';
import { setAz5 } from './moderation/moderation.ts';
import { syncErasureFile } from './moderation/reapply-erasures.ts';
import { createRevoker } from './moderation/revocations.ts';
import { Plugins } from './plugins/plugins.ts';
import { Searcher } from './record/searcher.ts';
import { createKeeperReportHandlers } from './threads/keeper-reports.ts';
import { ThreadOperations } from './threads/operations.ts';
import { createRunnerRequestHandlers } from './threads/runner-requests.ts';
import { registerThreadCommands } from './threads/thread-commands.ts';
import { createTurnReportHandlers } from './turns/runner-reports.ts';
import { DeltaStreams } from './turns/streams.ts';
import { TurnSupervisor } from './turns/turn-supervisor.ts';
import { Dispatcher } from './wakes/dispatcher.ts';
import { Workers } from './workers/workers.ts';

export function createCore(
  context: Context,
  pluginSources: PluginSource[],
  { expandVariables, addSecrets }: ReturnType<typeof createLiveConfig>,
) {
  const { record, clock } = context;
  const hooks = new Hooks();
  const streams = new DeltaStreams(context);
  const subscribers = new LiveSubscribers(context, streams);
  const typing = new TypingTracker(clock);
  const workers: Workers = new Workers(context, {
    keeper: {
      ...createKeeperReportHandlers(context, (mood, signal) => subscribers.sendSignal(mood, signal)),
      preview_ready: ({ id }) => hooks.callAsync('previewReady', id),
      preview_exited: ({ id, reason }) => hooks.callAsync('previewExited', id, reason),
      maintenance_finished: () => void hooks.call('maintenanceFinished'),
    },
    createRunnerHandlers: (agent) => ({
      ...createTurnReportHandlers(context, agent, { streams, turns }),
      ...createRunnerRequestHandlers(context, workers, agent),
    }),
  });
  const plugins = new Plugins(context, pluginSources, { expandVariables, addSecrets });
  const turns = new TurnSupervisor(context, workers, plugins);
  const dispatcher = new Dispatcher(context, { workers, turns, plugins, typing });
  const operations = new ThreadOperations(context, workers);
  const threads = registerThreadCommands(context, {
    operations,
    workers,
    releaseThreads: (threadKeys, author) => hooks.callAsync('releaseThreads', threadKeys, author),
  });
  const media = new MediaStore(context, join(dirname(record.file), 'media'));
  const push = new PushNotifier(context);
  const searcher = new Searcher(record);
  const revoker = createRevoker(context, turns, hooks);
  let cancelMediaSweep = () => {};

  /** Revokes the credentials and closes the sockets of whoever has lost access. */
  function enforceAccess(): void {
    revoker.apply();
    subscribers.closeUnauthorized();
    hooks.call('accessChanged');
  }

  function scheduleMediaSweep(): void {
    cancelMediaSweep = clock.after(hour, () => {
      runInBackground(context, media.removeUnused());
      scheduleMediaSweep();
    });
  }

  const services = {
    ...context,
    hooks,
    workers,
    turns,
    typing,
    streams,
    subscribers,
    searcher,
    operations,
    threads,
    media,
    plugins,
    enforceAccess,
  };
  const tools: Record<string, Tool> = {
    ...createMemoryTools(services),
    ...createMediaTools(services),
    ...createWorkTools(services),
  };

  hooks.addHandlers({
    serverStarted: scheduleMediaSweep,
    configChanged() {
      runInBackground(context, plugins.applyConfig());
      enforceAccess();
      turns.handleConfigChange();
      dispatcher.handleConfigChange();
    },
  });

  return {
    /** The value from which each route, tool and feature takes the fields that its own parameter type names. */
    services,
    tools,

    addFeature(feature: RunningFeature): void {
      hooks.addHandlers(feature.hooks ?? {});
      Object.assign(tools, feature.tools);
    },

    addRoutes(app: App): void {
      addLoginRoutes(app, services);
      addMoodRoutes(app, services);
      addChatRoutes(app, services);
      addAgentRoutes(app, services);
      addMemoryRoutes(app, services);
      addThreadRoutes(app, services);
      addRecordRoutes(app, services);
      addLiveRoute(app, services);
      addWorkerRoutes(app, services);
      addPluginRoutes(app, services);
      addMcpRoutes(app, services, tools);
    },

    /** Applies what changed while control was stopped: erasures, revocations, the emergency stop and plug-ins. Resumes thread operations. */
    async reconcileState(): Promise<void> {
      await syncErasureFile(context, media);
      revoker.apply();
      const az5Path = join(dirname(record.file), az5File);
      if (existsSync(az5Path)) {
        await setAz5(services, systemAuthor, true, readFileSync(az5Path, 'utf8'));
        rmSync(az5Path);
      }
      operations.runReadyOperations();
      await plugins.applyConfig();
    },

    /** Closes `app` after the links and sockets that would keep it open, and the record last. */
    async close(app: App): Promise<void> {
      cancelMediaSweep();
      revoker.close();
      push.close();
      operations.close();
      dispatcher.close();
      turns.close();
      workers.close();
      subscribers.close();
      await app.close();
      await plugins.close();
      await searcher.close();
      await record.close();
    },
  };
}
