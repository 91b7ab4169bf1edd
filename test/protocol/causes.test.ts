import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listCauses } from '../../protocol/causes.ts';

const literal = `['"](?:${listCauses().join('|')})['"]`;
const comparisonPatterns = [
  // In TypeScript or SQL, with the operands in either order.
  String.raw`cause\w*\s*(?:[!=]==?|<>|IS(?: NOT)?)\s*${literal}`,
  String.raw`(?:WHERE|AND|OR|ON)\s+(?:\w+\.)?cause\s*=\s*(?:${literal}|[?$])`,
  String.raw`${literal}\s*[!=]==?\s*[\w.?]*cause`,
  String.raw`cause\s+(?:NOT\s+)?IN\s*\(\s*${literal}`,
  String.raw`switch \([\w.?]*cause\)`,
  String.raw`${literal},?\s*\]\)?\.(?:includes|has)\([\w.?]*cause\)`,
  // A second table or list of causes.
  String.raw`(?:Record|Set|Map)<Cause\b`,
].map((source) => new RegExp(source, 'i'));

const hasComparison = (source) => comparisonPatterns.some((pattern) => pattern.test(source));

test.each([
  "turn.cause === 'digest'",
  "'screen' !== started?.cause",
  "WHERE t.cause = 'summary'",
  "AND cause NOT IN ('screen', 'digest')",
  'switch (turn.cause) {',
  "['screen', 'digest'].includes(cause)",
  'const labels: Record<Cause, string> = {',
])('%s counts as a comparison of a cause', (source) => {
  expect(hasComparison(source)).toBe(true);
});

test('no file outside the table of causes compares a cause', () => {
  const files = globSync('{backup,cli,control,protocol,runner,social,web}/**/*.{ts,tsx}');
  expect(files).toContain('control/wakes/decide.ts');
  expect(files.filter((file) => hasComparison(readFileSync(file, 'utf8')))).toEqual([]);
});

test('the table of causes imports nothing, so the page loads no schema for it', () => {
  expect(readFileSync('protocol/causes.ts', 'utf8')).not.toMatch(/^import /m);
});
