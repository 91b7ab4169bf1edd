// Health, status, metrics, plug-ins and MCP.

import { HealthStatus } from '../api/core.ts';
import { PluginList } from '../api/plugins.ts';
import { ServerStatus } from '../api/status.ts';
import type { RouteTable } from './declaration.ts';

export const serverRoutes = {
  'GET /api/health': {
    access: 'anonymous',
    summary: 'The version, and which workers are connected',
    response: HealthStatus,
  },
  'GET /api/status': {
    access: 'embed',
    summary: 'Workers, containers, previews, disks and backups',
    response: ServerStatus,
  },
  'GET /api/status/live': {
    access: 'read',
    summary: 'A WebSocket: the whole status, at once and on each change',
  },
  'GET /api/metrics': {
    access: 'read',
    summary: "Measures, in Prometheus's text format",
  },
  'GET /api/plugins': {
    access: 'read',
    summary: 'List the agents that have a plug-in, with their Moods',
    response: PluginList,
  },
  'POST /mcp': {
    access: 'read',
    summary: 'MCP, over Streamable HTTP',
  },
} as const satisfies RouteTable;
