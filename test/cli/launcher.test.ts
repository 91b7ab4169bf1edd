import { chmodSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { nodeMajor } from '../support/node-version.ts';
import { findProgram, requirePrograms } from '../support/programs.ts';
import { createTempDirectory, writeFiles } from '../support/temp-files.ts';

const cachedNode = `.cache/magenta/node-${nodeMajor}/bin/node`;
const oldVersion = `v${nodeMajor - 1}.9.0`;

/** Creates a home directory with an executable at each path of `versions`, which prints that version. */
function createHome(versions) {
  const home = createTempDirectory();
  for (const [path, version] of Object.entries(versions)) {
    writeFiles(home, { [path]: `#!/bin/sh\necho ${version}\n` });
    chmodSync(join(home, path), 0o755);
  }
  return home;
}

/** Prints the version of the Node that the launcher selects, with only `home` on PATH. */
const runSelectedNode = (home, env) =>
  execa('/bin/sh', ['-euc', '. scripts/node.sh; "$node" --version'], {
    env: { ...env, PATH: home, HOME: home, XDG_CACHE_HOME: '' },
    extendEnv: false,
    reject: false,
  });

test.each(['v22.19.0', 'v24.11.0', oldVersion, 'unknown'])(
  'with Node %s on PATH and in the cache, and no micromamba, one line says what to install',
  async (version) => {
    const home = createHome({ node: version, [cachedNode]: version, '.cache/magenta/node/bin/node': version });
    writeFiles(home, { '.cache/magenta/node/.complete': '' });
    const options = { env: { PATH: home, HOME: home }, extendEnv: false, reject: false };
    expect(await execa('./magenta.sh', ['--version'], options)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(`^Magenta needs Node ${nodeMajor} .*micromamba.*$`),
    });
  },
);

test.each(['node', cachedNode])('the version in `engines` is accepted at %s', async (path) => {
  const version = `v${nodeMajor}.0.0`;
  expect(await runSelectedNode(createHome({ node: oldVersion, [path]: version }))).toMatchObject({
    stdout: version,
    stderr: '',
  });
});

test('an outdated Node in the cache is replaced by a download', { timeout: 400_000 }, async () => {
  requirePrograms('micromamba');
  const home = createHome({ node: oldVersion, [cachedNode]: oldVersion });
  for (const program of ['micromamba', 'rm', 'mv']) symlinkSync(findProgram(program), join(home, program));
  const result = await runSelectedNode(home, process.env);
  expect(result.stdout, result.stderr).toMatch(`v${nodeMajor}.`);
  expect(readdirSync(join(home, '.cache/magenta'))).toEqual([`node-${nodeMajor}`]);
});
