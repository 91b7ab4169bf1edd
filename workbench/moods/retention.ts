// What backups, trash entries and move journals have in common: their ids and their expiry.

import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { SavedWorkEntry, SavedWorkId, workLimits } from '../../protocol/work/work.ts';
import type { MoodsContext } from './context.ts';

export const savedWorkFields = { id: SavedWorkId, at: z.number(), cause: SavedWorkEntry.shape.cause, repo: z.string() };

export const dayMs = 24 * 60 * 60_000;
export const hasExpired = ({ now }: MoodsContext, createdAt: number): boolean =>
  now() - createdAt > workLimits.retentionDays * dayMs;

export function createSavedWorkId({ now }: MoodsContext): string {
  const time = new Date(now()).toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${randomBytes(3).toString('hex')}`;
}
