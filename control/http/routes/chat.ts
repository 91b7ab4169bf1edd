import { z } from 'zod';
import { MagentaError } from '../../../protocol/errors.ts';
import type { Caller } from '../../access/callers.ts';
import { findSignInProvider, getPersonName, hasPermission } from '../../access/permissions.ts';
import type { MediaStore } from '../../chat/media.ts';
import { getAttachment, requireExternalUploadQuota } from '../../chat/media.ts';
import { createMessageCommands } from '../../chat/messages.ts';
import { setSubscription } from '../../chat/push.ts';
import { createRateLimiter } from '../../chat/rate-limiter.ts';
import { setReaction } from '../../chat/reactions.ts';
import type { TypingTracker } from '../../chat/typing.ts';
import { advanceReadMark, countUnread, getReadMark, readInbox } from '../../chat/unread.ts';
import type { Context } from '../../context.ts';
import { eraseEvent, eraseReplacedText } from '../../moderation/erasure.ts';
import { getMoodBySlug } from '../../moods/moods.ts';
import type { TurnSupervisor } from '../../turns/turn-supervisor.ts';
import type { LiveSubscribers } from '../live-subscribers.ts';
import { type App, addRoute, createEmptyResponse } from '../route.ts';

interface ChatRoutesContext extends Context {
  subscribers: LiveSubscribers;
  turns: TurnSupervisor;
  typing: TypingTracker;
  media: MediaStore;
}

function getDeviceId(caller: Caller): string {
  if (caller.is !== 'device') throw new MagentaError('bad_request', 'Only a signed-in browser can get notifications.');
  return caller.device;
}

export function addChatRoutes(app: App, context: ChatRoutesContext): void {
  const { record, clock, subscribers, turns, typing, media } = context;
  const { postMessage, editMessage } = createMessageCommands(context, {
    typing,
    eraseReplacedText: (tx, original, edit) => eraseReplacedText(tx, turns, original, edit),
  });
  const checkUploadRate = createRateLimiter(clock, 'uploads', () => 60);
  // External devices get a lower limit: anyone can create an account, and files are much larger than posts.
  const checkExternalUploadRate = createRateLimiter(clock, 'uploads', () => 10);
  const checkSignalRate = createRateLimiter(clock, 'reactions and typing signals', () => 300);

  addRoute(app, 'POST /api/moods/:slug/messages', (request) =>
    postMessage(request.caller, request.params.slug, request.body),
  );

  addRoute(app, 'PATCH /api/events/:id', (request) =>
    editMessage(request.caller, request.params.id, request.body.text),
  );

  addRoute(app, 'DELETE /api/events/:id', (request) =>
    eraseEvent(context, request.caller, request.params.id).then(createEmptyResponse),
  );

  addRoute(app, 'POST /api/events/:id/reactions', ({ caller, params, body }) => {
    checkSignalRate(getPersonName(caller));
    return setReaction(context, caller, params.id, body.emoji, body.on).then(createEmptyResponse);
  });

  addRoute(app, 'POST /api/moods/:slug/typing', ({ caller, params }) => {
    const { key, slug } = getMoodBySlug(record.sql, params.slug);
    checkSignalRate(getPersonName(caller));
    if (hasPermission(caller, 'wake', context.config())) typing.setTyping(key, true);
    subscribers.sendSignal(key, { kind: 'typing', mood: slug, name: getPersonName(caller) });
    return {};
  });

  addRoute(app, 'POST /api/moods/:slug/read', async ({ caller, params, body }) => {
    const name = getPersonName(caller);
    const { key, slug } = getMoodBySlug(record.sql, params.slug);
    await record.write((tx) => advanceReadMark(tx, name, key, body.seq));
    subscribers.sendSignal(key, { kind: 'read', mood: slug, key, read: getReadMark(record.sql, name, key) }, name);
    return {};
  });

  addRoute(app, 'GET /api/unread', ({ caller }) => countUnread(record.sql, getPersonName(caller)));

  addRoute(app, 'GET /api/inbox', ({ caller, query }) => ({
    events: readInbox(record.sql, getPersonName(caller), query.before, query.limit),
  }));

  addRoute(app, 'PUT /api/push', ({ caller, body }) =>
    setSubscription(context, getDeviceId(caller), body).then(createEmptyResponse),
  );

  addRoute(app, 'DELETE /api/push', ({ caller }) =>
    setSubscription(context, getDeviceId(caller), null).then(createEmptyResponse),
  );

  app.addContentTypeParser(/^(application\/octet-stream|image\/|audio\/)/, { parseAs: 'buffer' }, (_, body, done) =>
    done(null, body),
  );

  addRoute(app, 'POST /api/media', ({ caller, body }) => {
    if (!Buffer.isBuffer(body))
      throw new MagentaError('bad_request', 'Send the file as the body, with Content-Type: application/octet-stream.');
    (findSignInProvider(caller) ? checkExternalUploadRate : checkUploadRate)(getPersonName(caller));
    if (findSignInProvider(caller)) requireExternalUploadQuota(context);
    return media.storeFile(body);
  });

  app.get(
    '/media/:id',
    { config: { access: 'read' }, schema: { hide: true, params: z.object({ id: z.string() }) } },
    (request, reply) => {
      const { hash, type } = getAttachment(record.sql, request.params.id);
      // Cached privately and briefly, because the file can be deleted.
      reply.headers({
        'content-type': type,
        'content-security-policy': "default-src 'none'; media-src 'self'; sandbox",
        'cache-control': 'private, max-age=3600',
      });
      return reply.sendFile(hash, media.directory, { contentType: false, cacheControl: false });
    },
  );
}
