// What the children of each embedded worker may access.
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { Config } from '../../protocol/config/config.ts';
import { detectSandbox, installBubblewrap, type SandboxSupport } from '../../system/sandbox/detect.ts';
import type { Confinement } from '../../system/sandbox/sandbox.ts';
import { findToolchains, systemPaths, systemSecretPaths } from '../../system/sandbox/toolchains.ts';
import type { Home } from '../home.ts';

/** Variables that refer to the owner's files and sockets. */
const ownerVariable =
  /^(HOME|TMPDIR|XDG_\w+|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSH_COMMAND))$/;
const certificateVariables = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
  'GIT_SSL_CAINFO',
  'GIT_SSL_CAPATH',
];

const getCacheDirectory = () => join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'magenta', 'bubblewrap');

/** Resolves with undefined if `config` turns the sandbox off. With `install`, fetches bubblewrap where it is missing. */
export async function findSandboxSupport(
  config: Config,
  { install = false } = {},
): Promise<SandboxSupport | undefined> {
  if (config.sandbox === false) return undefined;
  if (install) await installBubblewrap(getCacheDirectory(), console.error);
  return detectSandbox(getCacheDirectory());
}

/** Confines children that would otherwise get `env`. `sandboxHome` becomes their HOME. */
export function buildConfinement(
  home: Home,
  { sandbox: setting }: Config,
  support: SandboxSupport,
  sandboxHome: string,
  env: Record<string, string>,
): Confinement {
  const ownerHome = homedir();
  const expandPaths = (paths: string[]) => paths.map((path) => resolve(path.replace(/^~/, () => ownerHome)));
  const { read, write } = typeof setting === 'object' ? setting : { read: [], write: [] };
  // Seatbelt cannot mount a private /tmp.
  const tempDirectory = process.platform === 'darwin' ? join(sandboxHome, '.cache', 'tmp') : undefined;
  mkdirSync(tempDirectory ?? sandboxHome, { recursive: true, mode: 0o700 });
  const writePaths = [home.moods, sandboxHome, ...expandPaths(write)];
  const toolchains = findToolchains(env.PATH ?? '', ownerHome, [home.directory, ...writePaths]);
  const certificates = certificateVariables.flatMap((name) => env[name] ?? []).filter(isAbsolute);
  return {
    sandbox: {
      ...support,
      readPaths: [
        ...systemPaths,
        ...toolchains.readPaths,
        ...certificates,
        dirname(home.sandboxGitConfig),
        ...expandPaths(read),
      ],
      writePaths,
      serverHome: home.directory,
      hiddenPaths: [ownerHome, home.directory, ...systemSecretPaths].filter((path) => path !== '/'),
    },
    env: {
      HOME: sandboxHome,
      GIT_CONFIG_SYSTEM: home.sandboxGitConfig,
      ...(tempDirectory && { TMPDIR: tempDirectory, CLAUDE_CODE_TMPDIR: tempDirectory }),
      ...toolchains.env,
      // A value that magenta.yaml sets stays.
      ...Object.fromEntries(
        Object.entries(env).filter(([name, value]) => !ownerVariable.test(name) || value !== process.env[name]),
      ),
    },
  };
}
