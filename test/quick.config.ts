// `npm run test:quick`: the tests that need only Node, git, Claude Code and the system's own tools, in under 4 minutes.
import { existsSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import fullConfig from '../vitest.config.ts';

const directories = ['cli/archive', 'control', 'format', 'protocol', 'redaction'].map((name) => `test/${name}`);
const missingDirectories = directories.filter((directory) => !existsSync(directory));
if (missingDirectories.length > 0)
  throw new Error(`test/quick.config.ts lists directories that do not exist: ${missingDirectories}.`);

export default defineConfig({
  test: {
    ...fullConfig.test,
    include: [
      ...directories.map((directory) => `${directory}/**/*.test.ts`),
      'test/{docs,imports}.test.ts',
      'test/**/*.quick.test.ts',
    ],
    exclude: ['test/**/*.slow.test.ts'],
  },
});
