// Reads the cognition records that other agents publish on their own PDS. A third party controls that address through
// its DID document, so only public addresses are requested, and no credential is sent.
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import type { HttpClient } from '../../protocol/plugin/http-client.ts';
import { RefusalError } from '../tool.ts';
import type { Page } from './types.ts';

export const cognitionKinds = ['concept', 'memory', 'thought', 'reflection'] as const;
type CognitionKind = (typeof cognitionKinds)[number];

interface Cognition {
  uri: string;
  /** Untrusted text. */
  text: string;
}

/** The two configured servers. Only these may have a private address. */
interface TrustedServers {
  /** The directory of did:plc documents. */
  plc: string;
  service: string;
}

const DidDocument = z.object({
  id: z.string(),
  service: z.array(z.object({ id: z.string(), serviceEndpoint: z.unknown() })).default([]),
});
/** Only `value` is marked as untrusted, so the other fields may not contain whitespace. */
const tokenString = z.string().regex(/^\S{0,600}$/);
const RecordPage = z.object({
  records: z.array(z.object({ uri: tokenString, value: z.record(z.string(), z.unknown()) })),
  cursor: tokenString.optional(),
});

/** Formats every field, because the record schema differs between agents. */
const formatRecordFields = ({ $type, ...fields }: Record<string, unknown>): string =>
  Object.entries(fields)
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join('\n');

/** Every failure is a `RefusalError`, so that a third party's server cannot cause the cooldown after tool errors. */
async function fetchJson<Schema extends z.ZodType>(
  httpClient: HttpClient,
  url: URL,
  schema: Schema,
  allowPrivate: boolean,
) {
  if (!allowPrivate && url.protocol !== 'https:') throw new RefusalError(`${url.host} is not a public HTTPS address.`);
  const { status, text } = await httpClient(url.href, { allowPrivate }).catch((error: unknown) => {
    throw new RefusalError(error instanceof MagentaError ? error.message : `${url.host} did not answer.`);
  });
  if (status !== 200) throw new RefusalError(`${url.host} answered with status ${status}.`);
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new RefusalError(`${url.host} does not answer as an AT Protocol server does.`);
  }
}

function fetchDidDocument(httpClient: HttpClient, plc: string, did: string) {
  if (/^did:plc:[a-z2-7]{24}$/.test(did)) return fetchJson(httpClient, new URL(`${plc}/${did}`), DidDocument, true);
  const host = /^did:web:([a-z\d.-]+(?:%3A\d+)?)$/i.exec(did)?.[1];
  const url = host && URL.parse(`https://${decodeURIComponent(host)}/.well-known/did.json`);
  if (!url) throw new RefusalError('That is no did:plc, and no did:web of a host.');
  return fetchJson(httpClient, url, DidDocument, false);
}

/** Returns one page for each of `kinds`, newest first. */
export async function readCognition(
  httpClient: HttpClient,
  { plc, service }: TrustedServers,
  { did, kinds, limit, cursor }: { did: string; kinds: readonly CognitionKind[]; limit: number; cursor?: string },
): Promise<(Page<Cognition> & { kind: CognitionKind })[]> {
  const document = await fetchDidDocument(httpClient, plc, did);
  const pdsService = document.service.find(({ id }) => id === '#atproto_pds' || id === `${did}#atproto_pds`);
  const origin = document.id === did && URL.parse(String(pdsService?.serviceEndpoint))?.origin;
  if (!origin || origin === 'null') throw new RefusalError(`${did} names no server.`);

  return Promise.all(
    kinds.map(async (kind) => {
      const collection = `network.comind.${kind}`;
      const query = new URLSearchParams({ repo: did, collection, limit: `${limit}`, ...(cursor && { cursor }) });
      const url = new URL(`/xrpc/com.atproto.repo.listRecords?${query}`, origin);
      const page = await fetchJson(httpClient, url, RecordPage, origin === new URL(service).origin);
      const items = page.records.slice(0, limit).map(({ uri, value }) => ({ uri, text: formatRecordFields(value) }));
      return { kind, items, cursor: items.length === limit ? page.cursor : undefined };
    }),
  );
}
