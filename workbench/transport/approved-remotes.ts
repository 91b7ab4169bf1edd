// The remotes for which the git credentials of the account that runs the server may be used. A clone's own list of
// remotes cannot decide that, since sandboxed code can edit it.

import { join } from 'node:path';
import { z } from 'zod';
import { createMutex } from '../../protocol/mutex.ts';
import { writeFileAtomically } from '../../system/atomic-write.ts';
import { unrestrictedFileSystem } from '../files/file-system.ts';

export interface ApprovedRemotes {
  has(url: string): boolean;
  add(url: string): Promise<void>;
}

/** Keeps the scheme, the user and the port, since each selects a credential or a server. A path is kept whole. */
const normalizeUrl = (url: string): string => (/^(\/|file:)/.test(url) ? url : url.replace(/(\.git)?\/?$/, ''));

/** If `stateDirectory` has no list yet, it starts with `listExistingUrls()`. A damaged list approves nothing. */
export async function openApprovedRemotes(
  stateDirectory: string,
  listExistingUrls: () => Promise<string[]>,
): Promise<ApprovedRemotes> {
  const file = join(stateDirectory, 'approved-remotes.json');
  const stored = await unrestrictedFileSystem.readText(file);
  const keys = new Set(
    stored === undefined
      ? (await listExistingUrls()).map(normalizeUrl)
      : await Promise.try(() => z.array(z.string()).parse(JSON.parse(stored))).catch(() => []),
  );
  const runExclusive = createMutex();
  const save = () => runExclusive(() => writeFileAtomically(file, JSON.stringify([...keys]), { flush: true }));
  if (stored === undefined) await save();
  return {
    has: (url) => keys.has(normalizeUrl(url)),
    async add(url) {
      keys.add(normalizeUrl(url));
      await save();
    },
  };
}
