// The route table: every documented route except those of plug-ins. A client imports only its types.
import { agentRoutes } from './agents.ts';
import { archiveRoutes } from './archive.ts';
import { chatRoutes } from './chat.ts';
import { loginRoutes } from './login.ts';
import { memoryRoutes } from './memory.ts';
import { moodRoutes } from './moods.ts';
import { previewRoutes } from './previews.ts';
import { recordRoutes } from './record.ts';
import { serverRoutes } from './server.ts';
import { threadRoutes } from './threads.ts';
import { watchRoutes } from './watches.ts';
import { wikiRoutes } from './wiki.ts';

export const routes = {
  ...agentRoutes,
  ...archiveRoutes,
  ...chatRoutes,
  ...loginRoutes,
  ...memoryRoutes,
  ...moodRoutes,
  ...previewRoutes,
  ...recordRoutes,
  ...serverRoutes,
  ...threadRoutes,
  ...watchRoutes,
  ...wikiRoutes,
};

export type Routes = typeof routes;
export type RouteKey = keyof Routes;
