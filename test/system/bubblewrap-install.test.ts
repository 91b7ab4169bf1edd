import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { detectSandbox, installBubblewrap } from '../../system/sandbox/detect.ts';
import { findProgram, requirePrograms } from '../support/programs.ts';
import { createTempDirectory } from '../support/temp-files.ts';

test.runIf(process.platform === 'linux')(
  'a missing bubblewrap is installed once through micromamba, and starts a sandbox',
  { timeout: 400_000 },
  async () => {
    requirePrograms('micromamba');
    const directory = createTempDirectory();
    const cacheDirectory = join(directory, 'bubblewrap');
    symlinkSync(findProgram('micromamba'), join(directory, 'micromamba'));
    vi.stubEnv('PATH', directory);
    vi.stubEnv('HOME', directory);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await detectSandbox(cacheDirectory)).unavailableReason).toContain('bubblewrap is not installed');

    const lines = [];
    for (let run = 0; run < 2; run++) await installBubblewrap(cacheDirectory, (line) => lines.push(line));
    expect(lines).toEqual([expect.stringContaining('Fetching bubblewrap')]);
    expect(await detectSandbox(cacheDirectory)).toEqual({ program: join(cacheDirectory, 'bin/bwrap') });
  },
);
