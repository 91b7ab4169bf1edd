// An agent stays silent by ending its text with a marker. In code, or followed by words, a marker is plain text.

import { silenceMarker } from '../../protocol/link/runner.ts';
import { markdown } from '../../protocol/text/markup.ts';

const { open, close } = silenceMarker;
const openingTagPattern = new RegExp(`${open.slice(0, -1)} ?/?>`, 'i');
const anyTagPattern = new RegExp(`${openingTagPattern.source}|${close}`, 'gi');

interface Tag {
  kind: 'open' | 'close' | 'empty';
  start: number;
  end: number;
}

const hasWords = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);

/** Finds the marker's tags outside code. The Markdown parser keeps no offsets, so each tag is labelled with its own. */
function findTags(text: string): Tag[] {
  const matches = [...text.matchAll(anyTagPattern)];
  if (matches.length === 0) return [];
  const numberedText = text.replace(anyTagPattern, (_, start: number) => `<silent ${start}>`);
  const codeTokens = markdown
    .parse(numberedText, {})
    .flatMap((block) => block.children ?? block)
    .filter(({ type }) => type === 'fence' || type === 'code_block' || type === 'code_inline');
  const offsetsInCode = new Set(codeTokens.flatMap(({ content }) => content.match(/(?<=<silent )\d+(?=>)/g) ?? []));
  return matches
    .filter(({ index }) => !offsetsInCode.has(String(index)))
    .map(({ 0: tag, index }) => ({
      kind: tag.startsWith('</') ? 'close' : tag.endsWith('/>') ? 'empty' : 'open',
      start: index,
      end: index + tag.length,
    }));
}

/** Pops the tags of the marker at the end of `text`. An unclosed marker must start its line. */
function popMarker(text: string, tags: Tag[]): { prose: string; reason: string } | undefined {
  const lastMatch = tags.pop();
  if (!lastMatch) return undefined;
  const textBefore = text.slice(0, lastMatch.start);
  const textAfter = text.slice(lastMatch.end);
  if (lastMatch.kind === 'open')
    return textBefore.slice(textBefore.lastIndexOf('\n') + 1).trim()
      ? undefined
      : { prose: textBefore, reason: textAfter.trim() };
  if (hasWords(textAfter)) return undefined;
  if (lastMatch.kind === 'empty') return { prose: textBefore, reason: '' };
  const openingTag = tags.pop();
  if (openingTag?.kind !== 'open') return undefined;
  return { prose: text.slice(0, openingTag.start), reason: textBefore.slice(openingTag.end).trim() };
}

/** If `text` ends on the marker there is a `reason`, and `prose` is what came before. Otherwise `prose` is `text`. */
export function parseSilence(text: string): { prose: string; reason?: string } {
  const tags = findTags(text);
  const silence = popMarker(text, tags);
  if (!silence) return { prose: text };
  let { prose } = silence;
  for (let repeat = popMarker(prose, tags); repeat; repeat = popMarker(prose, tags)) prose = repeat.prose;
  return { prose, reason: silence.reason };
}

/** The length of the prefix of the complete `lines` that no later text can make part of a marker. */
function measurePlainPrefix(lines: string): number {
  const tags = findTags(lines);
  const lastPlainIndex = tags.findLastIndex(
    ({ kind, end }, index) => kind !== 'open' && hasWords(lines.slice(end, tags[index + 1]?.start)),
  );
  return tags.slice(lastPlainIndex + 1).find(({ kind }) => kind !== 'close')?.start ?? lines.length;
}

/** The index in `text` of an opening tag, or of a suffix that may become one. */
function findMarkerStart(text: string): number {
  const tagIndex = text.search(openingTagPattern);
  if (tagIndex !== -1) return tagIndex;
  const lastMatch = text.lastIndexOf('<');
  const tail = text
    .slice(lastMatch)
    .toLowerCase()
    .replace(/(?<=.{7}) ?\/?$/, '');
  return lastMatch !== -1 && open.startsWith(tail) ? lastMatch : text.length;
}

/** Returns a stream filter, which buffers from a marker until a complete line shows it to be plain text. */
export function createSilenceFilter(): (chunk: string) => string {
  let emittedText = '';
  let bufferedText = '';
  let isAtMarker = false;
  let parsedLength = 0;
  return (chunk) => {
    bufferedText += chunk;
    let end = 0;
    if (isAtMarker) {
      // A long text is parsed again only after it has grown by an eighth, which keeps the total time linear.
      if (
        !chunk.includes('\n') ||
        (parsedLength > 2048 && emittedText.length + bufferedText.length < parsedLength * 1.125)
      )
        return '';
      parsedLength = emittedText.length + bufferedText.length;
      end = Math.max(
        0,
        measurePlainPrefix(emittedText + bufferedText.slice(0, bufferedText.lastIndexOf('\n') + 1)) -
          emittedText.length,
      );
    }
    end += findMarkerStart(bufferedText.slice(end));
    const plainText = bufferedText.slice(0, end);
    emittedText += plainText;
    bufferedText = bufferedText.slice(end);
    isAtMarker = openingTagPattern.test(bufferedText);
    return plainText;
  };
}
