const minChunkLength = 1500;

/**
 * Splits `text` at paragraph boundaries outside code blocks and lists. Appending text changes only the last chunk, so
 * the cost of rendering a delta or the final message does not grow with the length of the reply.
 */
export function splitIntoChunks(text: string): string[] {
  // A link reference definition applies to the whole document, so such a text is not split.
  if (/^[ >]*\[[^\]\n]+\]:/m.test(text)) return [text];
  const chunks: string[] = [];
  let start = 0;
  let openFence: string | undefined;
  for (const { 1: fenceMarker, index } of text.matchAll(/^ *(`{3,}|~{3,})|(?<=\n\n)(?=[^\s\d+-])(?!\* )/gm)) {
    if (!openFence && index - start >= minChunkLength && text.startsWith('\n\n', index - 2) && text[index] !== ' ') {
      chunks.push(text.slice(start, index));
      start = index;
    }
    if (fenceMarker) openFence = openFence ? (fenceMarker.startsWith(openFence) ? undefined : openFence) : fenceMarker;
  }
  return [...chunks, text.slice(start)];
}
