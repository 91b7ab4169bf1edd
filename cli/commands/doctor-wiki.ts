import { z } from 'zod';
import { sendOutboundRequest } from '../../control/outbound-http.ts';
import { createMediaWiki } from '../../protocol/client/mediawiki.ts';
import type { WikiConfig } from '../../protocol/config/wiki.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import { parseWikiUrl } from '../../protocol/wiki/titles.ts';
import { createOk, createWarning, type Finding } from '../findings.ts';

const SiteInfo = z.object({
  query: z.object({
    general: z.object({ generator: z.string(), base: z.string(), mainpage: z.string() }),
    extensions: z.array(z.object({ name: z.string().optional() })),
  }),
});

/** Never reports `failed`, because the chat works without the wiki. */
export async function checkWiki(wiki: WikiConfig | undefined): Promise<Finding[]> {
  if (!wiki?.api) return [];
  const client = createMediaWiki(wiki.api, (url, requestOptions) =>
    sendOutboundRequest(url, { ...requestOptions, allowPrivate: true }),
  );
  try {
    const query = { action: 'query', meta: 'siteinfo', siprop: ['general', 'extensions'] };
    const { general, extensions } = (await client.get(query, SiteInfo)).query;
    const isExtensionMissing = (extension: string) => !extensions.some(({ name }) => name === extension);
    const problems = [
      parseWikiUrl(wiki.url, general.base) !== general.mainpage &&
        `Its main page is at ${general.base}, which wiki.url does not match.`,
      wiki.oauth &&
        isExtensionMissing('OAuth') &&
        'It has no OAuth extension, so nobody can sign in with it. Install that, or remove wiki.oauth.',
      wiki.extension &&
        isExtensionMissing('Magenta') &&
        'It has not loaded the Magenta extension. Install that, or remove wiki.extension.',
    ].flatMap((problem) => (problem ? createWarning('wiki', problem) : []));
    return problems.length > 0 ? problems : [createOk('wiki', general.generator)];
  } catch (error) {
    return [createWarning('wiki', getErrorMessage(error))];
  }
}
