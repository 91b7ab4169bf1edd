// This device's Web Push subscription. public/sw.js displays the pushes.
import type { PushSubscription } from '../../protocol/api/chat.ts';
import type { Client } from '../../protocol/client/client.ts';

export const isPushSupported = (): boolean => 'serviceWorker' in navigator && 'PushManager' in window;

const findSubscription = async () => (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription();

/** Returns whether this browser has a subscription, and resends it, because the server deletes it at sign-out. */
export async function renewPushSubscription(client: Client): Promise<boolean> {
  const subscription = isPushSupported() && (await findSubscription());
  if (subscription) await client.subscribe(subscription.toJSON() as PushSubscription);
  return !!subscription;
}

export async function subscribeToPush(client: Client, applicationServerKey: string): Promise<void> {
  if ((await Notification.requestPermission()) !== 'granted') {
    throw new Error("This browser blocks notifications from here. Allow them in the site's settings, and try again.");
  }
  await navigator.serviceWorker.register('/sw.js');
  const { pushManager } = await navigator.serviceWorker.ready;
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  try {
    await client.subscribe(subscription.toJSON() as PushSubscription);
  } catch (error) {
    await subscription.unsubscribe();
    throw error;
  }
}

export async function unsubscribeFromPush(client: Client): Promise<void> {
  await client.unsubscribe();
  await (await findSubscription())?.unsubscribe();
}

/** Tells the service worker to close the notifications of read or deleted entries. */
export async function closeStaleNotifications(): Promise<void> {
  if (isPushSupported())
    (await navigator.serviceWorker.getRegistration())?.active?.postMessage('close-stale-notifications');
}
