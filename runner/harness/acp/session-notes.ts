// Session state that the ACP driver stores between processes, because the protocol has no query for it.

import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { writeFileAtomicallySync } from '../../../system/atomic-write.ts';
import { TokenCounts } from './tokens.ts';

const SessionNote = z.object({
  /** The name of the agent that holds the session. */
  agent: z.string(),
  /** Without symlinks. */
  directory: z.string(),
  /** Identifies the session's current state. Absent during a turn, and after a failed one. */
  checkpoint: z.string().optional(),
  /** The session's cumulative cost. */
  costUsd: z.number(),
  /** The session's cumulative token counts, if the agent reports them. */
  tokenTotal: TokenCounts.optional(),
  usedTokens: z.number(),
  /** The SHA-256 of the instructions in the session's context. */
  instructed: z.string().optional(),
});
export type SessionNote = z.infer<typeof SessionNote>;

export const getNoteDirectory = (stateDirectory: string): string => join(stateDirectory, 'acp');

export class SessionNoteStore {
  readonly #directory: string;

  constructor(stateDirectory: string) {
    this.#directory = getNoteDirectory(stateDirectory);
    mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
  }

  getFile(session: string): string {
    return join(this.#directory, `${encodeURIComponent(session)}.json`);
  }

  /** Returns undefined if the note is missing or corrupt. The session then counts as lost. */
  read(session: string): SessionNote | undefined {
    try {
      return SessionNote.parse(JSON.parse(readFileSync(this.getFile(session), 'utf8')));
    } catch {
      return undefined;
    }
  }

  write(session: string, note: SessionNote): void {
    writeFileAtomicallySync(this.getFile(session), JSON.stringify(note), { temporarySuffix: '.new' });
  }
}
