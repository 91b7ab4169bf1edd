// Heaps, eras and summaries.

import { Era, EraList, EraSummary, HeapList, NewEra, SummaryState } from '../api/agents.ts';
import { EventList, EventsQuery } from '../api/core.ts';
import { EmptyResponse, type RouteTable } from './declaration.ts';

export const memoryRoutes = {
  'GET /api/moods/:slug/heaps': {
    access: 'read',
    summary: "List a Mood's heaps, newest first",
    response: HeapList,
  },
  'GET /api/heaps/:id': {
    access: 'read',
    summary: "Read a heap's events, oldest first",
    query: EventsQuery.pick({ after: true, limit: true }),
    response: EventList,
  },
  'GET /api/eras': {
    access: 'read',
    summary: 'List the eras, oldest first',
    response: EraList,
  },
  'GET /api/eras/:id': {
    access: 'read',
    summary: 'See who talked where in an era',
    response: EraSummary,
  },
  'POST /api/eras': {
    access: 'moderate',
    summary: 'Name an era',
    body: NewEra,
    response: Era,
  },
  'DELETE /api/eras/:id': {
    access: 'moderate',
    summary: 'Remove an era, so that the one before it goes on',
    response: EmptyResponse,
  },
  'GET /api/moods/:slug/summary': {
    access: 'read',
    summary: "Get a Mood's rolling summary",
    response: SummaryState,
  },
  'POST /api/moods/:slug/summary': {
    access: 'manage',
    summary: 'Have the summary brought up to date, within the budget',
    response: SummaryState,
  },
} as const satisfies RouteTable;
