import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { tableSets } from '../../../control/control.ts';
import { readEvents, readEventsBySeq } from '../../../control/record/events.ts';
import { RecordStore } from '../../../control/record/record.ts';
import { runSearch } from '../../../control/record/search.ts';
import { createRedactor } from '../../../redaction/redactor.ts';
import { createManualClock } from '../../support/control.ts';
import { createTempDirectory } from '../../support/temp-files.ts';

export const buildMessage = (text, overrides) => ({
  kind: 'message',
  author: 'ada',
  by: 'person',
  trusted: true,
  text,
  ...overrides,
});

/** Opens a record with one Mood, without a server. */
export async function openRecord(file = join(createTempDirectory(), 'record.db')) {
  const record = new RecordStore(file, createRedactor(), createManualClock(), tableSets);
  onTestFinished(() => record.close());
  const { seq: mood } = await record.write((tx) =>
    tx.append('new', { kind: 'mood_created', author: 'ada', text: 'A', slug: 'a' }),
  );
  const appendEvent = (newEvent) => record.write((tx) => tx.append(mood, newEvent));
  const searchTexts = (q, overrides) =>
    runSearch(record.sql, { q, limit: 50, ...overrides }).map((seq) => readEventsBySeq(record.sql, [seq])[0].text);
  return {
    file,
    record,
    mood,
    appendEvent,
    searchTexts,
    readTexts: () => readEvents(record.sql, { after: mood, limit: 100 }).map(({ text }) => text),
  };
}
