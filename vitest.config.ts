import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const takesMinutes = ({ moduleId }: TestSpecification) => Number(/\/(install|playbook|host)\.test\.ts$/.test(moduleId));

/** The longest files start first, so that no worker is left alone with one at the end. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return (await super.sort(files)).sort((one, other) => takesMinutes(other) - takesMinutes(one));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    reporters: ['default', './test/support/skip-reporter.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Most tests start real programs, and must also pass on a busy two-core machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
  },
});
