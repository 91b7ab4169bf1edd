import { createECDH, createHmac } from 'node:crypto';
import type { PushMessage, PushSubscription } from '../../protocol/api/chat.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { EventKind } from '../../protocol/events.ts';
import { truncateText } from '../../protocol/limits.ts';
import { formatByline } from '../../protocol/wiki/accounts.ts';
import { findDeviceCaller } from '../access/devices.ts';
import { type Context, runInBackground } from '../context.ts';
import { getMoodByKey } from '../moods/moods.ts';
import { requirePublicUrl } from '../outbound-http.ts';
import type { Sql } from '../record/database.ts';
import { readEventsBySeq } from '../record/events.ts';
import { getReadMark } from './unread.ts';

/** Gives the person time to read the message on an active device before the others are notified. */
const notificationDelayMs = 10_000;
const ttlSeconds = 24 * 3600;

const titleSuffixes: Partial<Record<EventKind, string>> = { turn_ended: ' failed', card: ' asks for approval' };

const isInInbox = (sql: Sql, name: string, mood: number, seq: number): boolean =>
  !!sql.get('SELECT 1 FROM inbox WHERE (name, mood, seq) = (?, ?, ?)', name, mood, seq);

const buildTag = (mood: number): string => `mood-${mood}`;

/** The server's VAPID key pair, derived from its secret so that it needs no storage. */
export function deriveVapidKeys(secret: string) {
  const privateKey = createHmac('sha256', secret).update('web push').digest();
  const keyPair = createECDH('prime256v1');
  keyPair.setPrivateKey(privateKey);
  return { privateKey: privateKey.toString('base64url'), publicKey: keyPair.getPublicKey('base64url') };
}

/** Sets or clears the single push subscription of `device`. It is deleted with the device. */
export async function setSubscription(
  { record }: Context,
  device: string,
  subscription: PushSubscription | null,
): Promise<void> {
  if (subscription) requirePublicUrl(subscription.endpoint);
  await record.write((tx) =>
    tx.run('UPDATE devices SET push = ? WHERE id = ?', subscription && JSON.stringify(subscription), device),
  );
}

/**
 * Sends Web Push for inbox entries that are unread after `notificationDelayMs`, and withdraws it if they are erased.
 */
export class PushNotifier {
  readonly #context: Context;
  /** Cancel functions, keyed by person and Mood. A burst is debounced to one notification, for its newest entry. */
  readonly #pendingTimers = new Map<string, () => void>();
  /** The notifications that may still be displayed, keyed by person and Mood. */
  readonly #displayedNotifications = new Map<string, { name: string; seq: number }>();

  constructor(context: Context) {
    this.#context = context;
    context.record.subscribe((entries) => {
      for (const { mood, event } of entries) {
        if (event.kind === 'erasure' || event.kind === 'edit') this.#withdrawNotifications(mood, event.target);
        if (
          event.kind === 'turn_ended' ||
          event.kind === 'card' ||
          ((event.kind === 'message' || event.kind === 'edit') && event.mentions?.length)
        ) {
          this.#scheduleNotifications(mood, event.kind === 'edit' ? event.target : event.seq, event.turn);
        }
      }
    });
  }

  close(): void {
    for (const cancel of this.#pendingTimers.values()) cancel();
  }

  #scheduleNotifications(mood: number, seq: number, turn: string | undefined): void {
    const { record, clock } = this.#context;
    const inboxEntries = record.sql.all<{ name: string; seq: number }>(
      `SELECT name, seq FROM inbox INDEXED BY inbox_by_seq
       WHERE seq BETWEEN coalesce((SELECT seq FROM turns WHERE id = $turn), $seq) AND $seq AND mood = $mood
         AND (seq = $seq OR (SELECT turn FROM events e WHERE e.seq = inbox.seq) = $turn)
         AND name IN (SELECT person FROM devices WHERE push IS NOT NULL)`,
      { mood, seq, turn: turn ?? null },
    );
    for (const entry of inboxEntries) {
      const key = `${entry.name} ${mood}`;
      this.#pendingTimers.get(key)?.();
      const sendNotification = () => {
        this.#pendingTimers.delete(key);
        runInBackground(this.#context, this.#notifyIfUnread(entry.name, mood, entry.seq));
      };
      this.#pendingTimers.set(key, clock.after(notificationDelayMs, sendNotification));
    }
  }

  /**
   * Browsers require each push to display a notification, so a push cannot close one. A notification whose text was
   * erased is replaced by a silent one.
   */
  #withdrawNotifications(mood: number, target: number): void {
    const { sql } = this.#context.record;
    for (const [key, { name, seq }] of this.#displayedNotifications) {
      if (seq !== target || isInInbox(sql, name, mood, seq)) continue;
      this.#displayedNotifications.delete(key);
      const { slug, title } = getMoodByKey(sql, mood);
      const message = { title: truncateText(title, 60), body: 'A message was withdrawn.', url: `/moods/${slug}/` };
      runInBackground(this.#context, this.#sendToDevices(name, { ...message, tag: buildTag(mood) }));
    }
  }

  async #notifyIfUnread(name: string, moodKey: number, seq: number): Promise<void> {
    const { record } = this.#context;
    const [event] = readEventsBySeq(record.sql, [seq]);
    if (
      !event ||
      event.erased ||
      !isInInbox(record.sql, name, moodKey, seq) ||
      getReadMark(record.sql, name, moodKey) >= seq
    )
      return;
    const { slug, title } = getMoodByKey(record.sql, moodKey);
    this.#displayedNotifications.set(`${name} ${moodKey}`, { name, seq });
    await this.#sendToDevices(name, {
      title: `${formatByline(event)}${titleSuffixes[event.kind] ?? ''} in ${truncateText(title, 60)}`,
      body: truncateText(event.text, 300),
      url: `/moods/${slug}/#m-${event.id}`,
      tag: buildTag(moodKey),
      entry: { seq, mood: moodKey },
    });
  }

  async #sendToDevices(name: string, message: PushMessage): Promise<void> {
    const { record, secret, config, httpClient, log } = this.#context;
    const { generateRequestDetails } = await import('web-push');
    // Push services require a contact address for the sender, and Apple's rejects localhost.
    const subject = config().url?.startsWith('https:') ? `${config().url}` : 'mailto:magenta@example.org';
    // A push replaces an undelivered one with the same topic.
    const options = { TTL: ttlSeconds, topic: message.tag, vapidDetails: { subject, ...deriveVapidKeys(secret) } };

    const devices = record.sql.all<{ id: string; push: string }>(
      'SELECT id, push FROM devices WHERE person = ? AND push IS NOT NULL',
      name,
    );
    for (const { id, push } of devices.filter(({ id }) => findDeviceCaller(this.#context, 'id', id))) {
      try {
        const { endpoint, headers, body } = generateRequestDetails(JSON.parse(push), JSON.stringify(message), options);
        const stringHeaders = Object.fromEntries(
          Object.entries(headers).map(([header, value]) => [header, `${value}`]),
        );
        const { status } = await httpClient(endpoint, { method: 'POST', headers: stringHeaders, body });
        // The subscription has expired, or was withdrawn.
        if (status === 404 || status === 410) await setSubscription(this.#context, id, null);
        else if (status >= 300) log.warn(`A push service answered ${status} for a device of ${name}.`);
      } catch (error) {
        log.warn(`A push to a device of ${name} failed: ${getErrorMessage(error)}`);
      }
    }
  }
}
