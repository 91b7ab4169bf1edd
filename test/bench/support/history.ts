// Generates two years of a team's events, and writes them through `RecordStore`.
import { advanceReadMark } from '../../../control/chat/unread.ts';
import { hour } from '../../../control/clock.ts';
import { tableSets } from '../../../control/control.ts';
import { getLastSeq } from '../../../control/record/events.ts';
import { RecordStore, serverScope } from '../../../control/record/record.ts';
import { portsPerMood } from '../../../protocol/limits.ts';
import { createSeededRandom, getWordAt } from './words.ts';

export const people = ['ada', 'grace', 'edsger', 'barbara', 'donald', 'frances', 'ken', 'radia'];
export const agents = ['magent', 'cyan', 'ochre'];
export const titles = Array.from({ length: 2000 }, (_, rank) => `Page ${getWordAt(rank + 500)}`);
export const eras = Array.from({ length: 8 }, (_, quarter) => `Quarter ${quarter + 1}`);

/** Ordered by descending activity. Every tenth slug is a thread of the preceding Mood. */
export const slugs = Array.from({ length: 1000 }, (_, rank) =>
  rank % 10 === 9 ? `mood-${rank - 1}.thread` : `mood-${rank}`,
);

const day = 24 * hour;
const [creationEventCount, recentEventCount] = [2 * slugs.length, 8000];

function insertMoods(tx, start) {
  const moods = [];
  for (const [rank, slug] of slugs.entries()) {
    const parent = moods.at(-1);
    const moodFields = slug.includes('.')
      ? {
          thread: {
            parent: parent.key,
            name: 'thread',
            branch: `thread/${slugs[rank - 1]}--thread`,
            forkAt: parent.key,
          },
        }
      : { firstPort: 10_000 + rank * portsPerMood };
    const { seq } = tx.append('new', {
      kind: 'mood_created',
      author: 'ada',
      text: `Mood ${rank}`,
      slug,
      ...moodFields,
    });
    tx.append(seq, { kind: 'message', author: 'grace', by: 'person', trusted: true, text: 'A new subject.' });
    moods.push({ key: seq });
  }
  for (const [quarter, text] of eras.entries()) {
    const from = new Date(start + quarter * 91 * day).toISOString();
    tx.append(serverScope, { kind: 'era_named', author: 'ada', text, from });
  }
  return moods;
}

/** Appends a few posts and one agent turn to `mood`. About 70% of the events are tool calls and results. */
function appendEpisode(tx, random, mood) {
  const { chance, size, words, zipf } = random;
  function appendMessage(fields, wordCount, mentions = []) {
    const links = chance(0.08) ? [zipf(titles)] : [];
    const text = [...mentions.map((name) => `@${name}`), words(wordCount), ...links.map((page) => `[[${page}]]`)].join(
      ' ',
    );
    const message = tx.append(mood.key, { kind: 'message', trusted: true, text, mentions, links, ...fields });
    if (message.by === 'person') advanceReadMark(tx, message.author, mood.key, message.seq);
    return message;
  }

  for (let remainingPosts = size(1, 6); remainingPosts > 0; remainingPosts--) {
    const { seq } = appendMessage(
      { by: 'person', author: zipf(people) },
      size(3, 60),
      chance(0.15) ? [zipf(people)] : [],
    );
    if (chance(0.05))
      tx.append(mood.key, { kind: 'reaction', author: zipf(people), text: '', target: seq, emoji: '👍', on: true });
  }

  const author = zipf(agents);
  const mention = appendMessage(
    { by: 'person', author: zipf(people), wakes: [author], cause: 'mention' },
    size(5, 80),
    [author],
  );
  const tier = 'full';
  const turnStartedEvent = {
    kind: 'turn_started',
    author,
    text: '',
    tier,
    cause: 'mention',
    posts: [mention.seq],
    runner: 'past',
  };
  const turn = tx.append(mood.key, turnStartedEvent).id;
  const appendStep = (newEvent) => tx.append(mood.key, { author, turn, heap: mood[author], text: '', ...newEvent });
  if (chance(0.05) || !mood[author]) {
    mood[author] = random.uuid();
    appendStep({
      kind: 'heap_started',
      id: mood[author],
      tier,
      session: random.uuid(),
      harness: 'claude-code',
      start: 'new',
    });
  }
  for (let remainingCalls = size(2, 36); remainingCalls > 0; remainingCalls--) {
    const [call, command] = [`toolu_${random.hex()}`, words(size(2, 12))];
    if (chance(0.17)) appendStep({ kind: 'thought', text: words(size(10, 120)) });
    appendStep({ kind: 'tool_call', tool: 'Bash', call, input: { command }, text: command });
    // Real tool output contains many unique hashes and numbers.
    const text = `${random.hex()} ${words(size(4, 400))}`;
    appendStep({ kind: 'tool_result', call, error: chance(0.05), truncated: false, text });
  }
  const reply = appendMessage({ by: 'agent', author, turn, heap: mood[author] }, size(10, 250));
  const tokens = { inputTokens: 900, outputTokens: 700, cacheReadTokens: 40_000, cacheWriteTokens: 3000 };
  appendStep({
    kind: 'turn_ended',
    outcome: 'reply',
    usage: { model: 'scripted', ...tokens, costUsd: size(1, 60) / 100 },
    context: { usedTokens: size(20_000, 150_000), windowTokens: 200_000 },
    checkpoint: random.uuid(),
  });
  if (chance(0.04))
    tx.append(mood.key, { kind: 'summary', author, text: words(300), first: mood.key, last: reply.seq });
}

/**
 * Writes about `eventCount` events to `file`, ending at the last UTC midnight. The Moods and the last week do not
 * depend on `eventCount`, so a request for the newest items gets an equally large response from each record.
 */
export async function writeHistory(file, eventCount) {
  const end = Math.floor(Date.now() / day) * day;
  const [start, lastWeek] = [end - 730 * day, end - 7 * day];
  let now = start;
  // Generated words contain no secret, and redaction would take a quarter of the time.
  const redactor = { redactText: (text) => text, redactValue: (value) => value };
  const record = new RecordStore(file, redactor, { now: () => Math.floor(now) }, tableSets);
  record.sql.run('PRAGMA synchronous = OFF');
  record.sql.run('PRAGMA cache_size = -500000');

  const idRandom = createSeededRandom(1);
  const write = (command) =>
    record.write((tx) =>
      command({ ...tx, append: (mood, newEvent) => tx.append(mood, { id: idRandom.uuid(), ...newEvent }) }),
    );
  const moods = await write((tx) => insertMoods(tx, start));

  async function writePeriod(seed, periodEventCount, from, to, episodesPerCommit) {
    const random = createSeededRandom(seed);
    const [startSeq, moodStates] = [getLastSeq(record.sql), structuredClone(moods)];
    const getProgress = () => (getLastSeq(record.sql) - startSeq) / periodEventCount;
    function appendNextEpisode(tx) {
      now = from + getProgress() * (to - from);
      if (now < to) appendEpisode(tx, random, random.zipf(moodStates));
    }
    while (getProgress() < 1)
      await Promise.all(Array.from({ length: episodesPerCommit }, () => write(appendNextEpisode)));
  }
  const olderEventCount = eventCount - creationEventCount - recentEventCount;
  if (olderEventCount > 0) await writePeriod(2, olderEventCount, start, lastWeek, 1000);
  // Small commits leave the search index with as many segments as daily use does.
  await writePeriod(3, recentEventCount, lastWeek, end, 1);
  await record.close();
}
