// Measures posts on the large record during eight turns, an import and backups, with 1,000 readers. It reads /proc.
import { setInterval, setTimeout } from 'node:timers/promises';
import { slugs } from './support/history.ts';
import { openSocket } from './support/magenta.ts';
import { getPeakMegabytes } from './support/proc.ts';
import { createHomeWithRecord, prepareRecords, startInHome } from './support/records.ts';
import { awaitWithTimeout, createRow, median, percentile, sum } from './support/rows.ts';
import { writeTranscript } from './support/transcript.ts';
import { createSeededRandom } from './support/words.ts';

const moodSlugs = slugs.slice(0, 8);
const readersPerMood = 125;

/** Opens the readers of `slug`. `post` resolves with the milliseconds until the last reader receives the post. */
async function openReaderGroup(scope, { url, call }, slug) {
  const pendingPosts = new Map();
  const streaming = Promise.withResolvers();
  const group = { streaming: streaming.promise, deltas: 0 };
  for (let readerIndex = 0; readerIndex < readersPerMood; readerIndex++) {
    (await openSocket(scope, `${url}/api/live?mood=${slug}`)).on('message', (frame) => {
      if (readerIndex === 0 && frame.includes('"kind":"delta"')) streaming.resolve(group.deltas++);
      for (const [marker, post] of pendingPosts)
        if (frame.includes(marker) && --post.left === 0) post.resolve(performance.now());
    });
  }
  group.post = async (postIndex) => {
    const [marker, post, start] = [
      `(post ${postIndex})`,
      { left: readersPerMood, ...Promise.withResolvers() },
      performance.now(),
    ];
    pendingPosts.set(marker, post);
    const [end] = await Promise.all([
      post.promise,
      call(`/api/moods/${slug}/messages`, { text: `Still here ${marker}` }),
    ]);
    pendingPosts.delete(marker);
    return end - start;
  };
  return group;
}

export default async function (scope) {
  const random = createSeededRandom(1);
  let isFinished = false;
  async function* generateTokens() {
    for await (const _ of setInterval(20)) {
      if (isFinished) return;
      yield `${random.words(1)} `;
    }
  }
  const home = await createHomeWithRecord(scope, (await prepareRecords(scope)).large);
  const magenta = await startInHome(scope, home, { script: () => ({ text: generateTokens() }) });
  scope.defer(() => (isFinished = true));
  const transcript = await writeTranscript(scope, 10_000);
  const groups = [];
  for (const slug of moodSlugs) {
    const group = await openReaderGroup(scope, magenta, slug);
    await magenta.call(`/api/moods/${slug}/messages`, { text: '@magent tell us a long story' });
    await awaitWithTimeout(group.streaming, 'a turn');
    groups.push(group);
  }

  /**
   * Posts every 25 ms until `task` settles, without awaiting responses, so a stall counts against each delayed post.
   */
  async function postWhile(task) {
    const posts = [];
    let isDone = false;
    const completion = task.finally(() => (isDone = true));
    while (!isDone) {
      posts.push(groups[posts.length % groups.length].post(posts.length));
      await Promise.race([completion, setTimeout(25)]);
    }
    return awaitWithTimeout(Promise.all(posts), 'the posts');
  }

  const baselineTimes = await postWhile(setTimeout(5000));
  const initialDeltaCounts = groups.map(({ deltas }) => deltas);
  let isImported = false;
  const importCompletion = magenta.run(['import', transcript, '--mood', slugs[10]]).finally(() => (isImported = true));
  async function repeatBackups() {
    while (!isImported) await magenta.run(['backup', '--keep', '1']);
  }
  const loadedTimes = await postWhile(Promise.all([importCompletion, repeatBackups()]));
  const states = await Promise.all(moodSlugs.map((slug) => magenta.call(`/api/moods/${slug}`)));
  if (
    sum(states.map(({ turns }) => turns.length)) !== 8 ||
    groups.some(({ deltas }, index) => deltas === initialDeltaCounts[index])
  )
    throw new Error('Expected all 8 turns to stream until the end of the measurement.');

  const note = `Of ${loadedTimes.length} posts. The floor is the same with no import and no backup.`;
  return [
    createRow(
      'Post to the last reader in a crowd, p99',
      'ms',
      { ours: percentile(loadedTimes, 0.99), floor: percentile(baselineTimes, 0.99) },
      { under: 100, note },
    ),
    createRow('The same, median', 'ms', { ours: median(loadedTimes), floor: median(baselineTimes) }),
    createRow('Peak memory of control in a crowd', 'MB', { ours: getPeakMegabytes(magenta.pid) }, { under: 250 }),
  ];
}
