// The routes for settings, spending, approvals and moderation.

import { getPersonName } from '../../access/permissions.ts';
import type { ModerationContext } from '../../moderation/moderation.ts';
import { kickPerson, setAz5, setBan } from '../../moderation/moderation.ts';
import { maxSeq, selectEvents } from '../../record/events.ts';
import { changeSetting, describeSettings } from '../../settings/changes.ts';
import { approveToolRequest } from '../../wakes/approvals.ts';
import { readSpending } from '../../wakes/spending.ts';
import { type App, addRoute, createEmptyResponse } from '../route.ts';

export function addAgentRoutes(app: App, context: ModerationContext): void {
  const { record } = context;

  addRoute(app, 'GET /api/settings', ({ query }) => describeSettings(context, query));

  addRoute(app, 'PUT /api/settings', ({ caller, body }) =>
    changeSetting(context, caller, body).then(createEmptyResponse),
  );

  addRoute(app, 'GET /api/settings/history', ({ query }) => ({
    events: selectEvents(
      record.sql,
      "WHERE e.kind = 'setting_changed' AND e.seq < ? ORDER BY e.seq DESC LIMIT ?",
      query.before ?? maxSeq,
      query.limit,
    ),
  }));

  addRoute(app, 'GET /api/usage', ({ query }) => readSpending(context, query.days));

  addRoute(app, 'POST /api/events/:id/approve', (request) =>
    record
      .write((tx) => approveToolRequest(tx, getPersonName(request.caller), request.params.id))
      .then(createEmptyResponse),
  );

  addRoute(app, 'POST /api/az5', ({ caller, body }) =>
    setAz5(context, getPersonName(caller), body.on, body.reason).then(createEmptyResponse),
  );

  addRoute(app, 'POST /api/people/:name/ban', (request) =>
    setBan(context, getPersonName(request.caller), request.params.name, request.body.on, request.body.reason).then(
      createEmptyResponse,
    ),
  );

  addRoute(app, 'POST /api/people/:name/kick', (request) =>
    kickPerson(context, getPersonName(request.caller), request.params.name).then(createEmptyResponse),
  );
}
