// Displays each push (a `PushMessage` of the protocol) and opens its URL on click. Caches nothing.
self.addEventListener('install', () => self.skipWaiting());
self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()));

/**
 * Whether the entry `seq` of `mood` is unread and in the inbox. Returns true if a request fails with a status other
 * than 401.
 */
async function isUnread({ seq, mood }) {
  const responses = await Promise.all([fetch('/api/unread'), fetch(`/api/inbox?before=${seq + 1}&limit=1`)]);
  if (!responses.every(({ ok }) => ok)) return !responses.some(({ status }) => status === 401);
  const [{ moods }, { events }] = await Promise.all(responses.map((response) => response.json()));
  return events[0]?.seq === seq && moods.some(({ key, read }) => key === mood && read < seq);
}

/** Runs `task` under a lock, so that no notification is replaced between being read and being closed. */
const withNotificationLock = (task) => navigator.locks.request('notifications', task);

/** Closes the notifications of read or deleted entries, except the one tagged `excludedTag`. */
async function closeStaleNotifications(excludedTag) {
  for (const { tag, data } of await withNotificationLock(() => self.registration.getNotifications())) {
    if (tag === excludedTag || (data.entry && (await isUnread(data.entry).catch(() => true)))) continue;
    // A newer notification with the same `tag` may have replaced it during the requests.
    await withNotificationLock(async () => {
      const [notification] = await self.registration.getNotifications({ tag });
      if (notification?.data.url === data.url) notification.close();
    });
  }
}

self.addEventListener('push', (event) => {
  const { title, body, tag, url, entry } = event.data.json();
  const options = {
    body,
    tag,
    renotify: !!entry,
    silent: entry ? null : true,
    icon: '/icon-192.png',
    data: { url, entry },
  };
  event.waitUntil(
    withNotificationLock(() => self.registration.showNotification(title, options)).then(() =>
      closeStaleNotifications(tag),
    ),
  );
});

// An open page posts a message when the unread counts may have changed.
self.addEventListener('message', (event) => event.waitUntil(closeStaleNotifications()));

async function openUrl(url) {
  const [tab] = await self.clients.matchAll({ type: 'window' });
  return tab ? (await tab.focus()).navigate(url) : self.clients.openWindow(url);
}

self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(openUrl(event.notification.data.url));
});
