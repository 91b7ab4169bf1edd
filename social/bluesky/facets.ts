// Builds the facets for mentions, links and tags. Bluesky does not parse a post's text, so a mention without a facet
// notifies nobody.
import { AppBskyRichtextFacet, RichText } from '@atproto/api';

type Facet = AppBskyRichtextFacet.Main;

/** The `did` of each returned mention is the unresolved handle. */
function detectFacets(text: string): Facet[] {
  const richText = new RichText({ text });
  richText.detectFacetsWithoutResolution();
  return richText.facets ?? [];
}

/** Returns the handles that a post with `text` would notify. */
export const listMentionedHandles = (text: string): string[] => [
  ...new Set(
    detectFacets(text)
      .flatMap(({ features }) => features)
      .flatMap((feature) => (AppBskyRichtextFacet.isMention(feature) ? [feature.did.toLowerCase()] : [])),
  ),
];

/** Omits the facet of an unknown handle or an invalid URL, because the server would reject the post. */
export async function buildFacets(
  text: string,
  resolveHandle: (handle: string) => Promise<string | undefined>,
): Promise<Facet[]> {
  const facets = await Promise.all(
    detectFacets(text).map(async (facet): Promise<Facet[]> => {
      const [feature] = facet.features;
      if (AppBskyRichtextFacet.isMention(feature)) {
        const did = await resolveHandle(feature.did.toLowerCase());
        return did ? [{ ...facet, features: [{ ...feature, did }] }] : [];
      }
      if (!AppBskyRichtextFacet.isLink(feature)) return [facet];
      // The library adds no scheme to a bare domain that starts with "http", such as httpbin.org.
      const uri = /^https?:\/\//i.test(feature.uri) ? feature.uri : `https://${feature.uri}`;
      return URL.canParse(uri) ? [{ ...facet, features: [{ ...feature, uri }] }] : [];
    }),
  );
  return facets.flat();
}
