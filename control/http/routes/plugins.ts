// Every plug-in's routes are registered at start-up, so that enabling one in the config needs no restart.

import type { Context } from '../../context.ts';
import { getMoodByKey } from '../../moods/moods.ts';
import type { Plugins } from '../../plugins/plugins.ts';
import type { LiveSubscribers } from '../live-subscribers.ts';
import { type App, addRoute, buildRouteOptions } from '../route.ts';

interface PluginRoutesContext extends Context {
  plugins: Plugins;
  subscribers: LiveSubscribers;
}

export function addPluginRoutes(app: App, { plugins, record, subscribers }: PluginRoutesContext): void {
  plugins.subscribe((key) =>
    subscribers.sendSignal(key, { kind: 'plugin_changed', mood: getMoodByKey(record.sql, key).slug }),
  );

  addRoute(app, 'GET /api/plugins', () => ({
    plugins: plugins.bindings.map(({ plugin, agent, mood }) => ({
      name: plugin,
      agent,
      mood: getMoodByKey(record.sql, mood).slug,
    })),
  }));

  for (const { name: plugin, routes } of plugins.sources) {
    for (const [name, { method, path, input, ...declaration }] of Object.entries(routes)) {
      const inputPart = method === 'GET' ? 'query' : 'body';
      app.route({
        ...buildRouteOptions(`${method} /api/${plugin}/:agent${path}`, { ...declaration, [inputPart]: input }),
        async handler(request) {
          const { caller } = request;
          const params = request.params as { agent: string };
          const values = Object.assign({}, input && request[inputPart], params);
          const handler = plugins.getPlugin(plugin, params.agent).routes[name];
          return handler?.(values as never, 'person' in caller ? caller.person.name : '');
        },
      });
    }
  }
}
