import { createECDH } from 'node:crypto';
import { expect, test } from 'vitest';
import { auditPage, desktopDevice, expectVisibleText } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

test('the service worker shows a push until its post is read or deleted', async () => {
  const { page, bare } = await startPageFixture({ device: { ...desktopDevice, permissions: ['notifications'] } });
  const devtools = await page.context().newCDPSession(page);
  // The browser's push service needs the internet, so the subscription is stubbed.
  const subscription = {
    endpoint: 'https://push.example/1',
    keys: { p256dh: createECDH('prime256v1').generateKeys('base64url'), auth: 'a'.repeat(22) },
  };
  await page.evaluate((json) => {
    PushManager.prototype.subscribe = async () => ({ toJSON: () => json });
  }, subscription);
  const registration = new Promise((resolve) =>
    devtools.on('ServiceWorker.workerRegistrationUpdated', ({ registrations: [first] }) => first && resolve(first)),
  );
  await devtools.send('ServiceWorker.enable');
  await page.getByRole('link', { name: 'Inbox' }).click();
  await page.getByRole('button', { name: 'Turn on' }).click();
  await expectVisibleText(page.getByRole('main')).toContain('This device is notified');
  await auditPage(page, 'inbox');

  const { registrationId } = await registration;
  // Without `requireInteraction`, Chromium closes notifications after a timeout.
  await page
    .context()
    .serviceWorkers()[0]
    .evaluate(() => {
      const showNotification = self.registration.showNotification.bind(self.registration);
      self.registration.showNotification = (title, options) =>
        showNotification(title, { ...options, requireInteraction: true });
    });
  const expectNotifications = () =>
    expect.poll(() =>
      page.evaluate(() =>
        navigator.locks.request('notifications', async () =>
          (await (await navigator.serviceWorker.ready).getNotifications()).map(({ body }) => body).sort(),
        ),
      ),
    );
  const grace = await bare.signInAs('grace');
  const deliverPush = (push) =>
    devtools.send('ServiceWorker.deliverPushMessage', { origin: bare.url, registrationId, data: JSON.stringify(push) });
  async function pushMention(title) {
    const { slug, key } = await bare.createMood(title);
    const { id, seq, text } = await grace.say(slug, `@ada ${title}`);
    const push = { title, body: text, url: `/moods/${slug}/#m-${id}`, tag: slug, entry: { seq, mood: key } };
    await deliverPush(push);
    return { id, seq, slug, push };
  }
  const [read, deleted, unread] = [await pushMention('Attic'), await pushMention('Barn'), await pushMention('Cellar')];
  await expectNotifications().toEqual(['@ada Attic', '@ada Barn', '@ada Cellar']);
  await bare.owner.markRead(read.slug, read.seq);
  await expectNotifications().toEqual(['@ada Barn', '@ada Cellar']);
  await grace.erase(deleted.id);
  await expectNotifications().toEqual(['@ada Cellar']);

  // A push also closes stale notifications when no page of the app is open.
  await page.goto(`${bare.url}/api/health`);
  const latest = await pushMention('Den');
  await expectNotifications().toEqual(['@ada Cellar', '@ada Den']);
  await bare.owner.markRead(unread.slug, unread.seq);
  await deliverPush({ ...latest.push, body: 'Withdrawn.', entry: undefined });
  await expectNotifications().toEqual(['Withdrawn.']);
});
