// Idempotent writes. The records take their keys from the stamp, and are created in one `applyWrites` request.
import type { Agent } from '@atproto/api';
import { cidForLex, type LexValue } from '@atproto/lex-cbor';
import { MagentaError } from '../../protocol/errors.ts';
import { formatIsoTime } from '../time.ts';
import { ignoreNotFound, resolveDid } from './addresses.ts';
import { buildFacets } from './facets.ts';
import type { BlueskyWrite, IdempotencyStamp, PostRef } from './types.ts';

type RecordWrite = Exclude<BlueskyWrite, { type: 'mute' }>;

const postCollection = 'app.bsky.feed.post';
const collectionsByType = {
  post: postCollection,
  thread: postCollection,
  reply: postCollection,
  quote: postCollection,
  like: 'app.bsky.feed.like',
  follow: 'app.bsky.graph.follow',
  block: 'app.bsky.graph.block',
};

/** Drops every field but `uri` and `cid`, because a caller may pass a whole `Post`. */
const toPostRef = ({ uri, cid }: PostRef): PostRef => ({ uri, cid });

async function buildRecords(
  agent: Agent,
  write: RecordWrite,
  { rkeys, createdAt }: IdempotencyStamp,
): Promise<object[]> {
  const base = { $type: collectionsByType[write.type], createdAt };
  async function buildPostRecord(text: string, lang: string) {
    const facets = await buildFacets(text, (handle) => resolveDid(agent, handle));
    return { ...base, text, langs: [lang], ...(facets.length > 0 && { facets }) };
  }

  switch (write.type) {
    case 'post':
      return [await buildPostRecord(write.text, write.lang)];
    case 'reply': {
      const reply = { root: toPostRef(write.root), parent: toPostRef(write.parent) };
      return [{ ...(await buildPostRecord(write.text, write.lang)), reply }];
    }
    case 'quote': {
      const embed = { $type: 'app.bsky.embed.record', record: toPostRef(write.subject) };
      return [{ ...(await buildPostRecord(write.text, write.lang)), embed }];
    }
    case 'thread': {
      const records: object[] = [];
      let reply: { root: PostRef; parent: PostRef } | undefined;
      for (const [index, text] of write.texts.entries()) {
        // Feeds sort by `createdAt`, so each post is 1 ms later than the previous one.
        const at = formatIsoTime(Date.parse(createdAt) + index);
        const record: object = { ...(await buildPostRecord(text, write.lang)), createdAt: at, ...(reply && { reply }) };
        const cid = String(await cidForLex(record as LexValue));
        const parent = { uri: `at://${agent.assertDid}/${postCollection}/${rkeys[index]}`, cid };
        reply = { root: reply?.root ?? parent, parent };
        records.push(record);
      }
      return records;
    }
    case 'like':
      return [{ ...base, subject: toPostRef(write.subject) }];
    case 'follow':
    case 'block':
      return [{ ...base, subject: write.did }];
  }
}

export async function findPublishedRecords(
  agent: Agent,
  write: BlueskyWrite,
  stamp: IdempotencyStamp,
): Promise<PostRef[] | undefined> {
  if (write.type === 'mute') return (await agent.getProfile({ actor: write.did })).data.viewer?.muted ? [] : undefined;
  const location = { repo: agent.assertDid, collection: collectionsByType[write.type] };
  const responses = await Promise.all(
    stamp.rkeys.map((rkey) =>
      ignoreNotFound(agent.com.atproto.repo.getRecord({ ...location, rkey }), 'RecordNotFound'),
    ),
  );
  const records = responses.flatMap((record) => (record?.cid ? [{ uri: record.uri, cid: record.cid }] : []));
  // The records were created atomically, so a missing one was deleted later and must not be recreated.
  return records.length > 0 ? records : undefined;
}

export async function publishWrite(
  agent: Agent,
  write: BlueskyWrite,
  stamp: IdempotencyStamp,
  beforeSend = () => {},
): Promise<PostRef[]> {
  if (write.type === 'mute') {
    beforeSend();
    return agent.mute(write.did).then(() => []);
  }
  const existingRecords = await findPublishedRecords(agent, write, stamp);
  if (existingRecords) return existingRecords;

  const records = await buildRecords(agent, write, stamp);
  if (records.length !== stamp.rkeys.length)
    throw new MagentaError(
      'internal',
      `The stamp has ${stamp.rkeys.length} record keys, but the write has ${records.length} records.`,
    );
  const writes = records.map((record, index) => ({
    $type: 'com.atproto.repo.applyWrites#create' as const,
    collection: collectionsByType[write.type],
    rkey: stamp.rkeys[index],
    value: { ...record },
  }));
  beforeSend();
  try {
    const { data } = await agent.com.atproto.repo.applyWrites({ repo: agent.assertDid, writes, validate: true });
    const createdRecords = (data.results ?? []).flatMap((result) => ('cid' in result ? [toPostRef(result)] : []));
    // `results` is optional in the lexicon.
    return createdRecords.length > 0 ? createdRecords : ((await findPublishedRecords(agent, write, stamp)) ?? []);
  } catch (error) {
    // The response may have been lost, or an earlier attempt may have succeeded: a duplicate key causes status 500.
    const recoveredRecords = await findPublishedRecords(agent, write, stamp).catch(() => undefined);
    if (recoveredRecords) return recoveredRecords;
    throw error;
  }
}
