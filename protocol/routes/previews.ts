import { z } from 'zod';
import { NewPreview, Preview, PreviewList, PreviewLog, PreviewSlot } from '../api/previews.ts';
import { EmptyResponse, type RouteTable } from './declaration.ts';

const SlotParams = z.object({ slug: z.string(), slot: z.coerce.number().pipe(PreviewSlot) });

export const previewRoutes = {
  'GET /api/moods/:slug/previews': {
    access: 'manage',
    summary: "List a Mood's previews and ports",
    response: PreviewList,
  },
  'POST /api/moods/:slug/previews': {
    access: 'run_code',
    summary: 'Start a preview',
    body: NewPreview,
    response: Preview,
  },
  'DELETE /api/moods/:slug/previews/:slot': {
    access: 'run_code',
    summary: 'Stop a preview',
    params: SlotParams,
    response: EmptyResponse,
  },
  'GET /api/moods/:slug/previews/:slot/log': {
    access: 'manage',
    summary: "Get the end of a preview's output",
    params: SlotParams,
    response: PreviewLog,
  },
} as const satisfies RouteTable;
