// The base system and runtimes of a test host, downloaded once and cached under $XDG_CACHE_HOME.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { containerPaths } from '../../host/layout.ts';
import { agentPackages, workbenchPackages } from '../../host/packages.ts';
import { nodeMajor } from './node-version.ts';

const cacheDirectory = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'magenta');

async function getCachedPath(name, createEntry) {
  const path = join(cacheDirectory, name);
  if (existsSync(path)) return path;
  const temporaryPath = join(cacheDirectory, `part-${process.pid}-${name}`);
  mkdirSync(cacheDirectory, { recursive: true });
  try {
    await createEntry(temporaryPath);
    if (!existsSync(path)) renameSync(temporaryPath, path);
  } finally {
    rmSync(temporaryPath, { recursive: true, force: true });
  }
  return path;
}

/** Returns a tar of a Debian root file system with all packages installed, because the test host has no network. */
export function getBaseSystem() {
  const packages = [...new Set([...agentPackages, ...workbenchPackages])].join();
  const options = ['--quiet', '--variant=apt', '--dpkgopt=force-unsafe-io', `--include=${packages}`];
  return getCachedPath(`base-${hash('sha256', packages).slice(0, 12)}.tar`, (file) =>
    execa('unshare', ['--mount', 'mmdebstrap', ...options, 'bookworm', file, 'http://deb.debian.org/debian']),
  );
}

/** A conda-forge package embeds its prefix, so it is relocated to `installPrefix`, as in the playbook. */
const getRuntime = (name, spec, installPrefix) =>
  getCachedPath(name, (prefix) =>
    execa('micromamba', [
      ...['create', '--yes', '--quiet', '--prefix', prefix, '--relocate-prefix', installPrefix],
      ...['--override-channels', '--channel', 'conda-forge', spec],
    ]),
  );

export const getRuntimes = async () => ({
  node: await getRuntime(`host-node-${nodeMajor}`, `nodejs=${nodeMajor}`, containerPaths.node),
  codeServer: await getRuntime('code-server', 'code-server', containerPaths.codeServer),
});
