// Imports, verification, redaction and backups.

import {
  HistoryBatch,
  ImportResult,
  ScrubRequest,
  ScrubResult,
  TranscriptBatch,
  VerifyResult,
} from '../api/archive.ts';
import { importLimits } from '../api/import-limits.ts';
import { EmptyResponse, type RouteTable } from './declaration.ts';

export const archiveRoutes = {
  'POST /api/moods/:slug/transcript': {
    access: 'manage',
    summary: 'Store a batch of your own transcript',
    body: TranscriptBatch,
    response: ImportResult,
    maxBodyBytes: importLimits.batchBytes,
  },
  'POST /api/moods/:slug/history': {
    access: 'moderate',
    summary: 'Store a batch of an export, with its authors',
    body: HistoryBatch,
    response: ImportResult,
    maxBodyBytes: importLimits.batchBytes,
  },
  'POST /api/verify': {
    access: 'moderate',
    summary: 'Rebuild the projections from the log, and compare',
    response: VerifyResult,
  },
  'POST /api/redact': {
    access: 'moderate',
    summary: 'Take a secret out of everything stored',
    body: ScrubRequest,
    response: ScrubResult,
  },
  'POST /api/backups/prepare': {
    access: 'moderate',
    summary: 'Have the keeper save all unpushed work now',
    response: EmptyResponse,
  },
} as const satisfies RouteTable;
