// Measures `magenta import` of a long transcript. The floor stores the same lines directly in SQLite. It reads /proc.
import { createReadStream, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { importLimits } from '../../protocol/api/import-limits.ts';
import { startMagenta } from './support/magenta.ts';
import { getPeakMegabytes } from './support/proc.ts';
import { createRow, measureTime, median } from './support/rows.ts';
import { writeTranscript } from './support/transcript.ts';

/** Parses each line of `file`, and stores and indexes its text in synced batches of `importLimits.batchEntries`. */
async function storeBaseline(file) {
  const database = new Database(`${file}.db`);
  database.exec(
    'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE VIRTUAL TABLE lines USING fts5 (text); BEGIN',
  );
  const insert = database.prepare('INSERT INTO lines VALUES (?)');
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const { lastInsertRowid } = insert.run(JSON.stringify(JSON.parse(line).message.content));
    if (lastInsertRowid % importLimits.batchEntries === 0) database.exec('COMMIT; BEGIN');
  }
  database.exec('COMMIT').close();
}

export default async function (scope) {
  if (process.platform !== 'linux') throw new Error('This benchmark reads /proc, which only Linux has.');
  const magenta = await startMagenta(scope);
  const chat = await magenta.mood('Chat');

  async function measureImport(turnCount) {
    const file = await writeTranscript(scope, turnCount);
    const { slug } = await magenta.call('/api/moods', { title: `${turnCount} turns` });
    const [posts, start] = [[], performance.now()];
    const child = magenta.run(['import', file, '--mood', slug, '--json']);
    let [end, command] = [0, 0];
    const completion = child.finally(() => (end = performance.now()));
    while (!end) {
      command = Math.max(command, getPeakMegabytes(child.pid));
      posts.push(await measureTime(() => chat.say('Still here.')));
      await Promise.race([completion, setTimeout(100)]);
    }
    const { stored } = JSON.parse((await completion).stdout);
    if (stored !== turnCount * 9 + 1)
      throw new Error(`Expected ${turnCount * 9 + 1} events, and ${stored} were stored.`);
    return { file, stored, seconds: (end - start) / 1000, posts, command, control: getPeakMegabytes(magenta.pid) };
  }

  const smallImport = await measureImport(2500);
  const largeImport = await measureImport(25_000);
  const floorSeconds = (await measureTime(() => storeBaseline(largeImport.file))) / 1000;
  const computeRates = (amount) => ({ ours: amount / largeImport.seconds, floor: amount / floorSeconds });
  const memoryTarget = { ofPeer: 1.5, note: 'The peer is our own import of a tenth of the file.' };
  return [
    createRow('Import of 225,000 events', 'events/s', computeRates(largeImport.stored), { atLeast: 10_000 }),
    createRow('The same, by size', 'MB/s', computeRates(statSync(largeImport.file).size / 1e6)),
    createRow(
      'Peak memory of the importing command',
      'MB',
      { ours: largeImport.command, peer: smallImport.command },
      memoryTarget,
    ),
    createRow(
      'Peak memory of control during an import',
      'MB',
      { ours: largeImport.control, peer: smallImport.control },
      memoryTarget,
    ),
    createRow('A post during an import', 'ms', { ours: median(largeImport.posts) }),
  ];
}
