// The strings that reveal a secret: its encodings, and what remains of it after the redactor has replaced a part.
import { redactionMarker } from '../../redaction/redactor.ts';

/** A shorter prefix or suffix of the secret could be next to a marker by coincidence. */
const minAffixLength = 4;
const minInfixLength = 8;

const escapeJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Base64 encodes groups of 3 bytes, so there is one encoding for each offset. Each omits the characters that depend on adjacent bytes. */
const listBase64Encodings = (secret: string): string[] =>
  [0, 1, 2].flatMap((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + secret);
    const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3)];
    return [bytes.toString('base64').slice(start, end), bytes.toString('base64url').slice(start, end)];
  });

/** The length of the longest prefix of `right` that is also a suffix of `left`, by the Knuth-Morris-Pratt prefix function. */
function measureOverlap(left: string, right: string): number {
  const maxLength = Math.min(left.length, right.length);
  const text = right.slice(0, maxLength) + left.slice(left.length - maxLength);
  const borders = new Uint32Array(text.length);
  let length = 0;
  for (let index = 1; index < text.length; index++) {
    while (length > 0 && text[index] !== text[length]) length = borders[length - 1] ?? 0;
    if (text[index] === text[length]) length++;
    borders[index] = length;
  }
  while (length > maxLength) length = borders[length - 1] ?? 0;
  return length;
}

/** Replaces one secret, whose text is known, and collects each pattern that must stay redacted afterwards. */
export class SecretPatterns {
  /** The secret as written, in JSON once or twice, in a URL and in base64. The longest comes first. */
  readonly encodings: string[];
  /** Each part of the secret that `redactText` has found next to a marker, including that marker. */
  readonly fragments = new Set<string>();
  readonly #literals: string[];

  constructor(secret: string) {
    this.#literals = [...new Set([secret, escapeJson(secret), escapeJson(escapeJson(secret))])];
    const encodings = [...this.#literals, encodeURIComponent(secret.toWellFormed()), ...listBase64Encodings(secret)];
    this.encodings = [...new Set(encodings)].sort((a, b) => b.length - a.length);
  }

  redactText(text: string): string {
    const withoutFragments = this.#literals.reduce((rest, literal) => this.#redactFragments(rest, literal), text);
    return this.encodings.reduce((rest, encoding) => rest.replaceAll(encoding, redactionMarker), withoutFragments);
  }

  #redactFragments(text: string, secret: string): string {
    if (!text.includes(redactionMarker)) return text;
    const segments = text.replaceAll(secret, redactionMarker).split(redactionMarker);
    const lastIndex = segments.length - 1;
    const remaining = segments.flatMap((segment, index) => {
      if (index > 0 && index < lastIndex && segment.length >= minInfixLength && secret.includes(segment)) {
        this.fragments.add(redactionMarker + segment + redactionMarker);
        return [];
      }
      let rest = segment;
      const suffixLength = index > 0 ? measureOverlap(secret, rest) : 0;
      if (suffixLength >= minAffixLength) {
        this.fragments.add(redactionMarker + rest.slice(0, suffixLength));
        rest = rest.slice(suffixLength);
      }
      const prefixLength = index < lastIndex ? measureOverlap(rest, secret) : 0;
      if (prefixLength >= minAffixLength) {
        this.fragments.add(rest.slice(-prefixLength) + redactionMarker);
        rest = rest.slice(0, -prefixLength);
      }
      return [rest];
    });
    return remaining.join(redactionMarker);
  }
}
