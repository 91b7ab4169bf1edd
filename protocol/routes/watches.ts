// Watchlists. A list is stale after a `watch_added`, `watch_removed` or `watch_changed` event.

import { NewWatch, Watch, WatchList, Webhook } from '../api/watches.ts';
import { EmptyResponse, type RouteTable } from './declaration.ts';

/** Bounds the unauthenticated body that is read before its signature is checked. Polling covers a larger delivery. */
const maxDeliveryBytes = 2 * 1024 * 1024;

export const watchRoutes = {
  'GET /api/moods/:slug/watches': {
    access: 'read',
    summary: 'List what a Mood watches',
    response: WatchList,
  },
  'POST /api/moods/:slug/watches': {
    access: 'manage',
    summary: 'Watch an issue, a pull request, a branch, a wiki page, a URL or a schedule',
    body: NewWatch,
    response: Watch,
  },
  'DELETE /api/moods/:slug/watches/:id': {
    access: 'manage',
    summary: 'Stop watching',
    response: EmptyResponse,
  },
  'GET /api/hooks/github': {
    access: 'moderate',
    summary: "Get the address and the secret for GitHub's webhooks",
    response: Webhook,
  },
  'POST /api/hooks/github': {
    access: 'anonymous',
    summary: 'Take a signed delivery from GitHub',
    body: 'binary',
    response: EmptyResponse,
    maxBodyBytes: maxDeliveryBytes,
  },
} as const satisfies RouteTable;
