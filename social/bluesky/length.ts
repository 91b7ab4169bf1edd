/** Bluesky's limits on the text of one post. */
export const maxPostLength = { graphemes: 300, bytes: 3000 };

const segmenter = new Intl.Segmenter();

export function measurePost(text: string): { graphemes: number; bytes: number; fits: boolean } {
  const [graphemes, bytes] = [[...segmenter.segment(text)].length, Buffer.byteLength(text)];
  return { graphemes, bytes, fits: graphemes <= maxPostLength.graphemes && bytes <= maxPostLength.bytes };
}
