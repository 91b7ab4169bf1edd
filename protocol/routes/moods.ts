import { ArchiveRequest, Mood, MoodList, MoodState, NewMood, StopRequest, StopResult } from '../api/core.ts';
import type { RouteTable } from './declaration.ts';

export const moodRoutes = {
  'GET /api/moods': {
    access: 'read',
    summary: 'List the Moods',
    response: MoodList,
  },
  'POST /api/moods': {
    access: 'create_mood',
    summary: 'Create a Mood',
    body: NewMood,
    response: Mood,
  },
  'GET /api/moods/:slug': {
    access: 'read',
    summary: 'Get a Mood, and who is at work in it',
    response: MoodState,
  },
  'POST /api/moods/:slug/archive': {
    access: 'manage',
    summary: 'Archive or unarchive a Mood',
    body: ArchiveRequest,
    response: Mood,
  },
  'POST /api/moods/:slug/rename': {
    access: 'manage',
    summary: 'Rename a Mood or a thread',
    body: NewMood,
    response: Mood,
  },
  'POST /api/moods/:slug/stop': {
    access: 'manage',
    summary: 'Stop a turn',
    body: StopRequest,
    response: StopResult,
  },
} as const satisfies RouteTable;
