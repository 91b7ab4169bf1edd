// Tests run real programs. If one is missing, the test is skipped with its name, or fails when CI=true.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TestRunner, test } from 'vitest';

export const findProgram = (program) =>
  [...process.env.PATH.split(':'), '/usr/sbin', '/sbin'].map((directory) => join(directory, program)).find(existsSync);

const formatMissingPrograms = (programs) => programs.filter((program) => !findProgram(program)).join(', ');

/** Skips or fails the current test if one of `programs` is missing. Call it in a test or its fixture. */
export function requirePrograms(...programs) {
  const missingPrograms = formatMissingPrograms(programs);
  if (!missingPrograms) return;
  if (process.env.CI === 'true') throw new Error(`This test needs ${missingPrograms}.`);
  TestRunner.getCurrentTest().context.skip(`needs ${missingPrograms}`);
}

/** Returns a `test` function whose tests all require `programs`. */
export const createTestRequiring = (...programs) =>
  formatMissingPrograms(programs)
    ? test.extend({
        programs: [
          // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
          ({}) => requirePrograms(...programs),
          { auto: true },
        ],
      })
    : test;
