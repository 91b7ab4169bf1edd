// Resolves handles and bsky.app addresses to DIDs and at:// URIs.
import type { Agent } from '@atproto/api';
import { MagentaError } from '../../protocol/errors.ts';
import { isClientError } from './session.ts';

/** Returns the data of `request`, or undefined if it fails with a 4xx status and an error name in `notFoundErrors`. */
export const ignoreNotFound = <Data>(
  request: Promise<{ data: Data }>,
  ...notFoundErrors: string[]
): Promise<Data | undefined> =>
  request.then(
    ({ data }) => data,
    (error: unknown) => {
      if (isClientError(error) && notFoundErrors.includes(error.error)) return undefined;
      throw error;
    },
  );

/** `actor` is a DID, a handle with or without `@`, or the bsky.app address of a profile. */
export async function resolveDid(agent: Agent, actor: string): Promise<string | undefined> {
  const name = actor.trim().replace(/^@|^https:\/\/bsky\.app\/profile\/|\/$/g, '');
  if (name.startsWith('did:')) return name;
  return (await ignoreNotFound(agent.resolveHandle({ handle: name.toLowerCase() }), 'InvalidRequest', 'HandleNotFound'))
    ?.did;
}

/** Returns the account (a DID or a handle) of an at:// URI. */
export const parseUriAuthority = (uri = ''): string | undefined => /^at:\/\/([^/]+)/.exec(uri)?.[1];

const postAddressPatterns = [
  /^at:\/\/([^/]+)\/app\.bsky\.feed\.post\/([\w.:~-]+)$/,
  /^https:\/\/bsky\.app\/profile\/([^/]+)\/post\/([\w.:~-]+)\/?(?:[?#].*)?$/,
];

/** Returns undefined if the handle in `address` does not resolve. */
export async function resolvePostUri(agent: Agent, address: string): Promise<string | undefined> {
  const [, actor, key] = postAddressPatterns.map((pattern) => pattern.exec(address.trim())).find(Boolean) ?? [];
  if (!actor) {
    throw new MagentaError('bad_request', 'That is no Bluesky post. Give at://<did>/app.bsky.feed.post/<key>.');
  }
  const did = await resolveDid(agent, actor);
  return did && `at://${did}/app.bsky.feed.post/${key}`;
}
