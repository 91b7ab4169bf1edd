// Pi's session files are append-only JSON Lines: a header with the working directory, then the entries in order. A fork
// copies the leading lines, and a move rewrites the header.

import { randomUUID } from 'node:crypto';
import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { TurnJob } from '../../../protocol/link/runner.ts';
import { writeFileAtomically } from '../../../system/atomic-write.ts';
import { readResolvedFile } from '../../../system/read-resolved-file.ts';
import { SessionLostError } from '../harness.ts';

const Header = z.looseObject({ type: z.literal('session'), cwd: z.string() });

/** Returns undefined for a line that a crash truncated, which Pi skips too. */
function parseLine(line: string): { id?: string; message?: { role?: string } } | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

async function readSessionFile(file: string): Promise<{ header: z.infer<typeof Header>; entries: string[] }> {
  const text = (await readResolvedFile(file))?.toString() ?? '';
  const [headerLine = '', ...entries] = text.split('\n').filter(Boolean);
  const header = Header.safeParse(parseLine(headerLine)).data;
  if (!header || !entries.some((line) => parseLine(line)?.message?.role === 'user'))
    throw new SessionLostError('Pi no longer has this session.');
  return { header, entries };
}

/** Creates or updates the session file in `directory` with which Pi continues in `cwd`. */
export async function prepareSessionFile(directory: string, cwd: string, requested: TurnJob['session']) {
  if (requested && !z.guid().safeParse(requested.id).success) throw new SessionLostError('Pi has no such session.');
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const realDirectory = await realpath(directory);
  const getSessionFile = (id: string) => join(realDirectory, `${id}.jsonl`);
  const id = requested && !requested.fork ? requested.id : randomUUID();
  const file = getSessionFile(id);
  const { header, entries } = requested
    ? await readSessionFile(getSessionFile(requested.id))
    : { header: { type: 'session', version: 3, timestamp: new Date().toISOString(), cwd }, entries: [] };

  if (requested?.fork && requested.checkpoint) {
    entries.length = entries.findLastIndex((line) => parseLine(line)?.id === requested.checkpoint) + 1;
    if (entries.length === 0) throw new SessionLostError("Pi's session no longer has the checkpoint.");
  }
  if (id !== requested?.id || header.cwd !== cwd) {
    const lines = [JSON.stringify({ ...header, id, cwd }), ...entries];
    await writeFileAtomically(file, `${lines.join('\n')}\n`, { flush: entries.length > 0 });
  }
  return { id, file };
}
