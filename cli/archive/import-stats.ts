import type { z } from 'zod';
import { truncateText } from '../../protocol/limits.ts';
import { stripControlCharacters } from '../terminal.ts';
import type { Cursor } from './json-lines.ts';

const maxReportedCount = 50;

/** The counters of one import. `magenta import --json` prints the fields, so their names are public. */
export class ImportStats {
  stored = 0;
  known = 0;
  /** Valid lines that produce no event. */
  skipped = 0;
  broken = 0;
  /** Texts that were truncated to an event's length limit. */
  cut = 0;
  readonly unknown: Record<string, number> = Object.create(null);
  /** Maps each author in the imported file to their name on the server. */
  readonly authors: Record<string, string> = Object.create(null);

  countUnknown(type: string): void {
    const hasCapacity = type in this.unknown || Object.keys(this.unknown).length < maxReportedCount;
    const name = hasCapacity ? truncateText(type, 40) : 'others';
    this.unknown[name] = (this.unknown[name] ?? 0) + 1;
  }

  reportBroken({ file, line }: Cursor, cause: string | z.ZodError): void {
    if (++this.broken > maxReportedCount) return;
    const reason =
      typeof cause === 'string' ? cause : `${cause.issues[0]?.path.join('.')}: ${cause.issues[0]?.message}`;
    console.error(stripControlCharacters(`${file}, line ${line}, was left out: ${reason}.`));
  }

  toString(): string {
    const unknown = Object.entries(this.unknown).map(([type, count]) => `${type} (${count})`);
    const lines = [
      `Stored ${this.stored} ${this.stored === 1 ? 'event' : 'events'}.`,
      this.known && `Already there: ${this.known}.`,
      this.skipped && `Lines with nothing for a Mood: ${this.skipped}.`,
      this.cut && `Texts cut to length: ${this.cut}.`,
      unknown.length && `Unknown, and left out: ${unknown.join(', ')}.`,
      this.broken && `Broken lines: ${this.broken}.`,
      ...Object.entries(this.authors).map(([written, name]) => `${JSON.stringify(written)} is ${name} here.`),
    ];
    return stripControlCharacters(lines.filter(Boolean).join('\n'));
  }
}
