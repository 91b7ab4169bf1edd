import { issueGrant } from '../../control/access/devices.ts';
import { auditPage, desktopDevice, getTimeline, phoneDevice, startBrowser } from '../support/browser.ts';
import { startBareControl } from '../support/control.ts';
import { startMagenta } from '../support/magenta.ts';

/** Creates a one-time sign-in link for `person` on the control `bare`. */
export const createSignInLink = async (bare, person) =>
  (await issueGrant(bare.control.services, bare.url, { person, key: null }, 'link')).link;

/** Starts control and the keeper with the Mood "Kitchen", and a browser page with that Mood open, signed in as ada. */
export async function startPageFixture({ device, config } = {}) {
  const [bare, browser] = await Promise.all([startBareControl(config), startBrowser()]);
  const mood = await bare.createMood('Kitchen');

  /** Signs in `person` on a new `device` and opens the Mood `slug`. */
  async function openMoodAs(person, device, slug = mood.slug) {
    const page = await browser.signIn(await createSignInLink(bare, person), device);
    await page.locator(`nav a[href="/moods/${slug}/"]`).click();
    await getTimeline(page).waitFor();
    return page;
  }

  const page = await openMoodAs('ada', device);
  const moodUrl = page.url();
  return {
    bare,
    browser,
    page,
    openMoodAs,
    mood,
    slug: mood.slug,
    moodUrl,
    listPostTexts: () => mood.listTexts('message'),
  };
}

/** Like `startPageFixture`, but on `magenta up`, with the real Claude Code and the scripted model. */
export async function startFullStackFixture(options) {
  const [magenta, browser] = await Promise.all([startMagenta(options), startBrowser()]);
  const { slug, directory } = await magenta.owner.createMood('Kitchen');
  const page = await browser.signIn(await magenta.createSignInLink('ada'));
  await page.getByRole('link', { name: 'Kitchen' }).click();
  return { magenta, page, slug, directory };
}

/** Appends `count` posts by ada, "post 0" and onwards, in one commit. */
export const insertPosts = (bare, mood, count) =>
  bare.control.services.record.write((tx) =>
    Array.from({ length: count }, (_, index) =>
      tx.append(mood.key, { kind: 'message', author: 'ada', by: 'person', trusted: true, text: `post ${index}` }),
    ),
  );

/** Audits `page` at the phone viewport, then at the desktop viewport, which it keeps. */
export async function auditAllViewports(page, name) {
  for (const { viewport } of [phoneDevice, desktopDevice]) {
    await page.setViewportSize(viewport);
    await auditPage(page, name);
  }
}

/** Builds the `usage` field of a scripted turn's end. */
export const buildUsage = (costUsd) => ({
  usage: { model: 'haiku', inputTokens: 2000, outputTokens: 200, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd },
});

/**
 * Reloads `page` with its live sockets intercepted. `disconnect` closes them and rejects new ones until
 * `allowReconnect`.
 */
export async function interceptLiveSockets(page) {
  const sockets = [];
  let isBlocked = false;
  await page.routeWebSocket('**/api/live*', (socket) => {
    if (isBlocked) return socket.close();
    socket.connectToServer();
    sockets.push(socket);
  });
  await page.reload();
  return {
    async disconnect() {
      isBlocked = true;
      await Promise.all(sockets.splice(0).map((socket) => socket.close()));
      await page.getByText('Offline.').waitFor();
    },
    allowReconnect() {
      isBlocked = false;
    },
  };
}

/** Appends `event` to `mood` directly, for event kinds that no route of a person creates. */
export const appendEvent = (bare, mood, event) =>
  bare.control.services.record.write((tx) => tx.append(mood.key, event));

/** Returns a function that mentions the agent in `mood`, and ends the turn on `runner` with `costUsd` and 42% context. */
export function createTurnRunner(runner) {
  let jobIndex = 0;
  return async (mood, costUsd) => {
    await mood.say('@magent hello');
    const job = await runner.waitForJob(jobIndex++);
    await runner.reportStep(job, { kind: 'heap_started', session: 's', start: 'new' });
    await runner.end(job, { ...buildUsage(costUsd), context: { usedTokens: 84_000, windowTokens: 200_000 } });
  };
}

/** Runs `job` with a thought in a new heap, then a message in a second heap after a compaction. */
export async function runTurnWithTwoHeaps(runner, job) {
  await runner.reportStep(job, { kind: 'heap_started', session: 's', start: 'new' });
  await runner.reportStep(job, { kind: 'thought', text: 'which tune?' });
  await runner.reportStep(job, { kind: 'heap_started', session: 's', start: 'compaction' });
  await runner.reportStep(job, { kind: 'message', text: 'this tune' });
  await runner.end(job);
}
