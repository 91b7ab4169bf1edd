import { z } from 'zod';
import { MagentaError } from '../../../protocol/errors.ts';
import type { MediaStore } from '../../chat/media.ts';
import { getAttachment } from '../../chat/media.ts';
import { parseMessage } from '../../chat/messages.ts';
import type { Context } from '../../context.ts';
import { readEventsBySeq } from '../../record/events.ts';
import { findSession } from '../../record/turns.ts';
import { markServed } from '../../turns/session-invalidation.ts';
import { isWithheldFrom } from '../../turns/withheld-posts.ts';
import type { KeeperLookup } from '../../workers/workers.ts';
import { defineTool, type Tool } from '../tool.ts';
import { requireCallingTurn } from './work.ts';

interface MediaToolsContext extends Context {
  workers: KeeperLookup;
  media: MediaStore;
}

export const createMediaTools = (context: MediaToolsContext): Record<string, Tool> => ({
  view_image: defineTool({
    description: 'See an image that is attached to a post.',
    access: 'read',
    input: z.object({ hash: z.string().max(64) }),
    async run({ hash }, caller) {
      const { record, media } = context;
      if (!getAttachment(record.sql, hash).type.startsWith('image/'))
        throw new MagentaError('bad_request', `File "${hash}" is audio, not an image.`);
      if (caller.is === 'harness')
        await record.write((tx) => {
          const seqs = tx
            .all<{ seq: number }>('SELECT seq FROM attachments WHERE hash = ?', hash)
            .map(({ seq }) => seq);
          const posts = readEventsBySeq(tx, seqs);
          if (posts.length > 0 && posts.every((post) => isWithheldFrom(context, caller, post)))
            throw new MagentaError('forbidden', 'This image is in a wiki post to which no trusted person has replied.');
          markServed(tx, caller, seqs);
        });
      return { image: await media.readImageForModel(hash) };
    },
  }),

  post_image: defineTool({
    description: "Post an image or an audio file that lies under this Mood's directory.",
    access: 'use_full_tools',
    input: z.object({ path: z.string().max(4096), caption: z.string().max(2000).default('') }),
    async run({ path, caption }, caller) {
      const { mood, requester, requireActiveTurn } = requireCallingTurn(context, caller);
      const { data } = await context.workers.getKeeper(mood.key).request('read_media', { mood: mood.directory, path });
      const attachments = [await context.media.storeFile(Buffer.from(data, 'base64'))];
      const { id } = await context.record.write((tx) => {
        const turn = requireActiveTurn(tx);
        const turnFields = { author: requester.author, turn: turn.id, heap: findSession(tx, turn)?.heap };
        return tx.append(mood.key, {
          kind: 'message',
          ...turnFields,
          by: 'agent',
          trusted: true,
          attachments,
          ...parseMessage(context, caption),
        });
      });
      return { posted: id };
    },
  }),
});
