// Reading, searching and following the record.

import {
  EventList,
  EventsQuery,
  LiveQuery,
  MentionsQuery,
  SearchQuery,
  WikilinkList,
  WikilinksQuery,
} from '../api/core.ts';
import { Event } from '../events.ts';
import type { RouteTable } from './declaration.ts';

export const recordRoutes = {
  'GET /api/moods/:slug/events': {
    access: 'read',
    summary: "Read a Mood's events, oldest first",
    query: EventsQuery,
    response: EventList,
  },
  'GET /api/events/:id': {
    access: 'read',
    summary: 'Get one event',
    response: Event,
  },
  'GET /api/search': {
    access: 'read',
    summary: 'Search, newest first',
    query: SearchQuery,
    response: EventList,
  },
  'GET /api/mentions': {
    access: 'read',
    summary: 'Find the messages that mention a name, newest first',
    query: MentionsQuery,
    response: EventList,
  },
  'GET /api/wikilinks': {
    access: 'read',
    summary: 'Find the links to wiki pages, newest first',
    query: WikilinksQuery,
    response: WikilinkList,
  },
  'GET /api/live': {
    access: 'read',
    summary: 'Follow events live, over a WebSocket',
    query: LiveQuery,
  },
} as const satisfies RouteTable;
