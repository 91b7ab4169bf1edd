// Violations to inject into the idle server, as [name of the check, expected text in its result, inject function].
import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { replyText } from './load.ts';

export function createViolations(server, { ledger, readers, threads }) {
  const { disk, home } = server;
  const program = "new (require('better-sqlite3'))(process.argv[1]).exec(process.argv[2])";
  const nsenterArgs = [...disk.enter, `--wd=${import.meta.dirname}`, process.execPath, '-e', program];
  const executeSql = (sql) => execa('nsenter', [...nsenterArgs, join(home, 'record.db'), sql]);
  const duplicateEvent = (seq) =>
    executeSql(`INSERT INTO events (seq, id, mood, kind, author, at, turn, heap, facts)
              SELECT (SELECT max(seq) + 1 FROM events), 'copy ' || id, mood, kind, author, at, turn, heap, facts
              FROM events WHERE seq = ${seq};
            INSERT INTO bodies SELECT (SELECT max(seq) FROM events), text, details FROM bodies WHERE seq = ${seq}`);
  const [[lostPost, duplicatedPost], [file]] = [ledger.posts, ledger.files];
  // Like a sandboxed process, it has its own mount namespace.
  const strayProcessArgs = [...disk.enter, 'unshare', '--mount', 'sleep', '3000'];

  return [
    ['verify', 'moods differs', () => executeSql("UPDATE moods SET title = 'Other'")],
    ['readers', 'reader 1', () => readers[1].seen.shift()],
    [
      'posts',
      `${lostPost.id} is there 0 times`,
      () => executeSql(`UPDATE bodies SET text = '' WHERE seq = ${lostPost.seq}`),
    ],
    ['posts', `${duplicatedPost.id} is there 2 times`, () => duplicateEvent(duplicatedPost.seq)],
    ['mentions', '2 outcomes', () => duplicateEvent("(SELECT max(seq) FROM events WHERE kind = 'turn_ended')")],
    ['mentions', 'shows nothing', () => executeSql(`UPDATE bodies SET text = '' WHERE text = '${replyText}'`)],
    ['files', file.name, async () => rmSync((await threads.locate())(file))],
    ['processes', 'sleep', () => void spawn('nsenter', strayProcessArgs, { stdio: 'ignore' })],
    ['memory', 'control went from', () => server.order(server.pids().control, 'leakMemory')],
    ['descriptors', 'keeper went from', () => server.order(server.pids().keeper, 'leakDescriptors')],
    ['crashes', 'ended (SIGUSR2)', () => process.kill(server.pids().keeper, 'SIGUSR2')],
  ];
}
