import { truncateText } from '../../../protocol/limits.ts';
import { markdown } from '../../../protocol/text/markup.ts';

const maxExcerptLength = 300;
/** The number of characters shown before a match that is too far from the start. */
const leadingContextLength = 60;
/** Limits how much text is parsed, since an agent's reply can be very long. */
const maxSourceLength = 2000;

const stripMarkup = (source: string): string =>
  markdown
    .parse(source, {})
    .map(
      ({ children, content }) =>
        children?.map((token) => (token.tag === 'br' ? ' ' : token.content)).join('') ?? content,
    )
    .join(' ')
    .replace(/\s+/g, ' ')
    .trim();

/** Returns a one-line, plain-text excerpt of `text` that includes the first of `terms` that it contains. */
export function buildExcerpt(text: string, terms: string[]): string {
  const normalizedText = text.toLowerCase().replaceAll('_', ' ');
  const matchIndex = terms.map((term) => normalizedText.indexOf(term.toLowerCase())).find((index) => index >= 0) ?? 0;
  let start = 0;
  if (matchIndex > maxExcerptLength - leadingContextLength) {
    start = matchIndex - leadingContextLength;
    start += text.slice(start, matchIndex).search(/\s/) + 1;
  }
  const plainText = stripMarkup(text.slice(start, start + maxSourceLength).toWellFormed());
  const excerpt = truncateText(plainText, maxExcerptLength);
  const isTruncated = excerpt !== plainText || start + maxSourceLength < text.length;
  return `${start > 0 ? '…' : ''}${excerpt}${isTruncated ? '…' : ''}`;
}
