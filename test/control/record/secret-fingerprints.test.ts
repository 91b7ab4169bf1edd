import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { SecretPatterns } from '../../../control/moderation/secret-patterns.ts';
import { createFingerprints, FingerprintMatcher } from '../../../control/record/secret-fingerprints.ts';

const generateText = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom('a', 'b', ' ', '"', '🥖'), minLength, maxLength });

test('a stream gives the same output as the whole text for any chunking, and neither contains a secret', () => {
  const secrets = fc.array(generateText(8, 20), { minLength: 1, maxLength: 3 });
  const parts = fc.array(fc.oneof(generateText(0, 10), fc.nat(2)));
  const property = fc.property(secrets, parts, fc.integer({ min: 1, max: 12 }), (secrets, parts, chunkLength) => {
    const matcher = new FingerprintMatcher();
    matcher.addFingerprints(createFingerprints(secrets));
    const text = parts.map((part) => (typeof part === 'number' ? secrets[part % secrets.length] : part)).join('');
    const stream = matcher.createStream();
    let output = '';
    for (let index = 0; index < text.length; index += chunkLength)
      output += stream.push(text.slice(index, index + chunkLength));
    output += stream.end();
    expect(output).toBe(matcher.redactText(text));
    expect(secrets.filter((secret) => output.includes(secret))).toEqual([]);
    if (!secrets.some((secret) => text.includes(secret))) expect(output).toBe(text);
  });
  fc.assert(property);
});

test('whichever span of a secret was already replaced, the rest is found, and its fingerprints match it again', () => {
  const part = fc.string({ unit: fc.constantFrom('a', 'b', ' '), minLength: 4, maxLength: 12 });
  const property = fc.property(part, part, part, (prefix, hidden, suffix) => {
    const patterns = new SecretPatterns(prefix + hidden + suffix);
    const text = `<${prefix}[REDACTED]${suffix}>`;
    expect(patterns.redactText(text)).toBe('<[REDACTED]>');
    const matcher = new FingerprintMatcher();
    matcher.addFingerprints(createFingerprints(patterns.fragments));
    expect(matcher.redactText(text)).toBe('<[REDACTED]>');
  });
  fc.assert(property);
});
