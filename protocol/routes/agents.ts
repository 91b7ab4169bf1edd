// Settings, spending, approvals and moderation.

import { z } from 'zod';
import { SettingChange, SettingScope, SettingsResponse, SpendingReport, ToggleRequest } from '../api/agents.ts';
import { EventList, InboxQuery } from '../api/core.ts';
import { EmptyResponse, type RouteTable } from './declaration.ts';

export const agentRoutes = {
  'GET /api/settings': {
    access: 'read',
    summary: 'Get each setting, and where its value comes from',
    query: SettingScope,
    response: SettingsResponse,
  },
  'PUT /api/settings': {
    access: 'manage',
    summary: 'Change a setting; all but `listening` need trust',
    body: SettingChange,
    response: EmptyResponse,
  },
  'GET /api/settings/history': {
    access: 'read',
    summary: 'Get the changes of settings, newest first',
    query: InboxQuery,
    response: EventList,
  },
  'GET /api/usage': {
    access: 'read_usage',
    summary: 'Get the spend by day, agent, Mood and cause',
    query: z.object({ days: z.coerce.number().int().min(1).max(366).default(30) }),
    response: SpendingReport,
  },
  'POST /api/events/:id/approve': {
    access: 'instruct',
    summary: "Approve an agent's request for its full tools",
    response: EmptyResponse,
  },
  'POST /api/az5': {
    access: 'moderate',
    summary: 'Call the emergency stop, or lift it',
    body: ToggleRequest,
    response: EmptyResponse,
  },
  'POST /api/people/:name/ban': {
    access: 'moderate',
    summary: 'Ban a person, or lift their ban',
    body: ToggleRequest,
    response: EmptyResponse,
  },
  'POST /api/people/:name/kick': {
    access: 'moderate',
    summary: "Sign all of a person's devices out",
    response: EmptyResponse,
  },
} as const satisfies RouteTable;
