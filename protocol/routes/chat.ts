// Posts, reactions, read marks, the inbox, push and uploads.

import { EditRequest, PushSubscription, ReactionRequest, ReadMark, UnreadCounts } from '../api/chat.ts';
import { EventList, InboxQuery, NewMessage } from '../api/core.ts';
import { Attachment, Event } from '../events.ts';
import { limits } from '../limits.ts';
import { EmptyResponse, type RouteTable } from './declaration.ts';

export const chatRoutes = {
  'POST /api/moods/:slug/messages': {
    access: 'post',
    summary: 'Post a message',
    body: NewMessage,
    response: Event,
  },
  'PATCH /api/events/:id': {
    access: 'edit_own',
    summary: 'Edit one of your posts',
    body: EditRequest,
    response: Event,
  },
  'DELETE /api/events/:id': {
    access: 'edit_own',
    summary: "Erase one of your posts, or as an admin anyone's",
    response: EmptyResponse,
  },
  'POST /api/events/:id/reactions': {
    access: 'edit_own',
    summary: 'Add or remove a reaction',
    body: ReactionRequest,
    response: EmptyResponse,
  },
  'POST /api/moods/:slug/typing': {
    access: 'post',
    summary: 'Say that you are typing',
    response: EmptyResponse,
  },
  'POST /api/moods/:slug/read': {
    access: 'edit_own',
    summary: 'Move your read mark',
    body: ReadMark,
    response: EmptyResponse,
  },
  'GET /api/unread': {
    access: 'post',
    summary: 'Count what you have not read',
    response: UnreadCounts,
  },
  'GET /api/inbox': {
    access: 'post',
    summary: 'Get your mentions and answers, newest first',
    query: InboxQuery,
    response: EventList,
  },
  'PUT /api/push': {
    access: 'edit_own',
    summary: 'Send this device notifications',
    body: PushSubscription,
    response: EmptyResponse,
  },
  'DELETE /api/push': {
    access: 'edit_own',
    summary: "End this device's notifications",
    response: EmptyResponse,
  },
  'POST /api/media': {
    access: 'post',
    summary: 'Upload an image or audio',
    body: 'binary',
    response: Attachment,
    maxBodyBytes: limits.mediaBytes,
  },
} as const satisfies RouteTable;
