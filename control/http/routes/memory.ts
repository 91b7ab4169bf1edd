// Heaps, eras and summaries.

import { getPersonName } from '../../access/permissions.ts';
import { formatIsoTime } from '../../clock.ts';
import type { Context } from '../../context.ts';
import { getEra, listEras, summarizeEra } from '../../memory/eras.ts';
import { getHeapById, listHeaps, readHeapEvents } from '../../memory/heaps.ts';
import { getSummaryState, requestSummary } from '../../memory/summaries.ts';
import { getMoodBySlug } from '../../moods/moods.ts';
import { serverScope } from '../../record/record.ts';
import { type App, addRoute } from '../route.ts';

export function addMemoryRoutes(app: App, context: Context): void {
  const { record, clock } = context;
  const { sql } = record;

  addRoute(app, 'GET /api/moods/:slug/heaps', ({ params }) => listHeaps(sql, getMoodBySlug(sql, params.slug).key));

  addRoute(app, 'GET /api/heaps/:id', ({ params, query }) => ({
    events: readHeapEvents(sql, getHeapById(sql, params.id), query.after, query.limit),
  }));

  addRoute(app, 'GET /api/eras', () => ({ eras: listEras(sql) }));

  addRoute(app, 'GET /api/eras/:id', ({ params }) => summarizeEra(sql, getEra(sql, params.id)));

  addRoute(app, 'POST /api/eras', ({ caller, body }) =>
    record.write((tx) => {
      const from = formatIsoTime(body.from?.getTime() ?? clock.now());
      return getEra(
        tx,
        tx.append(serverScope, { kind: 'era_named', author: getPersonName(caller), text: body.name, from }).id,
      );
    }),
  );

  addRoute(app, 'DELETE /api/eras/:id', ({ caller, params }) =>
    record.write((tx) => {
      tx.append(serverScope, {
        kind: 'era_named',
        author: getPersonName(caller),
        text: '',
        from: getEra(tx, params.id).from,
      });
      return {};
    }),
  );

  addRoute(app, 'GET /api/moods/:slug/summary', ({ params }) =>
    getSummaryState(sql, getMoodBySlug(sql, params.slug).key),
  );

  addRoute(app, 'POST /api/moods/:slug/summary', ({ caller, params }) =>
    record.write((tx) => {
      const mood = getMoodBySlug(tx, params.slug);
      requestSummary(context, tx, mood, getPersonName(caller));
      return getSummaryState(tx, mood.key);
    }),
  );
}
