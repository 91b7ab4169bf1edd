import { hash } from 'node:crypto';

/** Derives a deterministic UUID (version 8) from `name`, so that a repeated request maps to the same event. */
export const deriveEventId = (name: string): string =>
  hash('sha256', name).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
