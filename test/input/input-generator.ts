// Generates values from a JSON Schema: valid ones, ones with a single mutation, and arbitrary ones.
import * as fc from 'fast-check';
import { createSeededRandom } from '../support/chain/chain.ts';

/** ROUNDS=50 runs fifty times as long. */
export const rounds = Number(process.env.ROUNDS ?? 1);

const plainStrings = [
  'app',
  'Hello there',
  'a-b_c.d',
  'f'.repeat(40),
  'f'.repeat(64),
  '123e4567-e89b-42d3-a456-426614174000',
];
const edgeCaseStrings = [
  ...['', ' ', '\n', '\r\n', '\0', 'a\0b', '\ud800', '\ufeff', '\u202e', '👩‍👩‍👧', 'İß', '٣', 'e\u0301'],
  ...['.', '..', '../..', '/', '\\', '-', '--help', '%', '%00', '%zz', '*', '"', "'", '""', '(', 'a:b', 'NEAR(', 'AND'],
  ...['__proto__', 'constructor', 'toString', 'null', 'true', 'NaN', '-1', '0', '1e400', '0x10', '9'.repeat(30)],
  ...['@magent', '@ada', '[[', '[[A|b]]', '[[#]]', '<silent>', '```', '$&', '#m-', '.git', 'HEAD', 'a.lock', 'magenta'],
  ...[
    '2030-01-01',
    '2030-13-45T99:00',
    '0000-01-01T00:00:00Z',
    '+275760-09-13T00:00:00.000Z',
    '* * * * *',
    '0 0 31 2 * x',
  ],
  ...['http://', 'https://[', 'https://nowhere.invalid/%', 'a/b#1', 'a/b#99999999999999999999'],
];
const edgeCaseNumbers = [
  0,
  1,
  -1,
  2,
  0.5,
  1000,
  1001,
  2 ** 31,
  2 ** 32,
  8.64e15 + 1,
  2 ** 53 - 1,
  2 ** 53,
  1e308,
  -1e308,
];

/** `knownValues` maps field names to existing values, so that many requests pass their lookups. */
export function createInputGenerator(knownValues = {}) {
  const random = createSeededRandom(fc.readConfigureGlobal().seed);
  const below = (bound) => Math.floor(random() * bound);
  const chance = (probability) => random() < probability;
  const pick = (list) => list[below(list.length)];
  const some = (maxCount, createItem) => Array.from({ length: below(maxCount + 1) }, createItem);

  const text = () =>
    pick([
      () => pick(edgeCaseStrings),
      () => pick(edgeCaseStrings),
      () => some(5, () => pick(edgeCaseStrings)).join(pick(['', ' '])),
      () => pick(edgeCaseStrings).repeat(pick([30, 200, 3000])),
      () => String.fromCodePoint(...some(12, () => below(pick([0x80, 0x3000, 0x110000])))),
      () => pick(plainStrings),
    ])();

  const junk = (depth = 0) =>
    pick([
      text,
      () => pick(edgeCaseNumbers),
      () => pick([null, true, false, [], {}]),
      () => pick(Object.values(knownValues).flat()) ?? null,
      () => (depth > 2 ? [] : some(3, () => junk(depth + 1))),
      () => (depth > 2 ? {} : Object.fromEntries(some(3, () => [text(), junk(depth + 1)]))),
    ])();

  function generateString({ pattern, format, minLength = 0, maxLength = 4000 }, name) {
    const knownStrings = knownValues[name]?.filter((value) => typeof value === 'string') ?? [];
    if (knownStrings.length > 0 && chance(0.8)) return pick(knownStrings);
    if (format === 'date-time') return new Date(below(pick([2e12, 25e13]))).toISOString();
    if (pattern)
      return (
        pick([...plainStrings, ...edgeCaseStrings].filter((candidate) => new RegExp(pattern).test(candidate))) ?? text()
      );
    return text()
      .padEnd(chance(0.03) ? Math.min(maxLength, 30_000) : minLength, 'x')
      .slice(0, maxLength);
  }

  function generateNumber({ type, minimum = -Number.MAX_VALUE, maximum = Number.MAX_VALUE }, name) {
    const candidates = [minimum, maximum, below(50), ...(chance(0.5) ? edgeCaseNumbers : (knownValues[name] ?? []))];
    const isInRange = (value) =>
      value >= minimum && value <= maximum && (type !== 'integer' || Number.isInteger(value));
    return pick(candidates.filter(isInRange)) ?? 0;
  }

  function valid(schema, name) {
    if (schema.prefixItems) return schema.prefixItems.map((itemSchema) => valid(itemSchema));
    if (schema.const !== undefined) return schema.const;
    if (schema.enum) return pick(schema.enum);
    const options = schema.anyOf ?? schema.oneOf;
    if (options) return valid(pick(options), name);
    const { type, items = {}, properties = {}, required = [], additionalProperties: additionalSchema } = schema;
    switch (Array.isArray(type) ? pick(type) : type) {
      case 'string':
        return generateString(schema, name);
      case 'integer':
      case 'number':
        return generateNumber(schema, name);
      case 'boolean':
        return chance(0.5);
      case 'null':
        return null;
      case 'array':
        return some(3, () => valid(items, name));
      case 'object':
        return Object.fromEntries([
          ...(additionalSchema ? some(2, () => [text(), valid(additionalSchema)]) : []),
          ...Object.entries(properties)
            .filter(([key]) => required.includes(key) || chance(0.4))
            .map(([key, propertySchema]) => [key, valid(propertySchema, key)]),
        ]);
      default:
        return knownValues[name] && chance(0.5) ? pick(knownValues[name]) : junk();
    }
  }

  /** Returns `original` with a random substring deleted or replaced. */
  function damage(original) {
    const offset = below(original.length + 1);
    return (
      original.slice(0, offset) +
      pick(['', text()]) +
      original.slice(pick([offset, offset + 1, offset + below(20), original.length]))
    );
  }

  /** Returns `value` with one part replaced, removed or added. */
  function spoil(value) {
    if (typeof value === 'string' && chance(0.7)) return damage(value);
    if (typeof value !== 'object' || value === null || chance(0.1)) return junk();
    const key = chance(0.9) ? pick(Object.keys(value)) : undefined;
    if (Array.isArray(value)) return value.toSpliced(Number(key ?? 0), 1, spoil(value[key]));
    return { ...value, [key ?? text()]: chance(0.2) ? undefined : spoil(value[key]) };
  }

  const near = (schema, name) => (chance(0.7) ? valid(schema, name) : spoil(valid(schema, name)));

  /** Serializes `value`. The JSON is malformed with probability `broken`, or nested 20,000 deep with `deep`. */
  function wire(value, { broken = 0.03, deep = 0.04 } = {}) {
    const json = JSON.stringify(value) ?? '';
    if (chance(broken)) return damage(json);
    if (!chance(deep)) return json;
    const nested = chance(0.5)
      ? '['.repeat(20_000) + ']'.repeat(20_000)
      : `${'{"a":'.repeat(20_000)}0${'}'.repeat(20_000)}`;
    const matches = [...json.matchAll(/(?<=[:,[])(\{\}|\[\]|null|true|false|\d+|"\w*")(?=[,}\]])/g)];
    const match = pick(matches);
    return match ? json.slice(0, match.index) + nested + json.slice(match.index + match[0].length) : nested;
  }

  return { below, chance, pick, some, text, junk, valid, damage, spoil, near, wire };
}
