// Which directories the programs on PATH need. The parent of a `bin` directory may be an installation, but also the
// owner's home or one of their projects, so it is readable as a whole only if it is recognized.
import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { createTrustedResolver, type findRealPath, isWithin } from '../paths.ts';

export const systemPaths =
  process.platform === 'darwin'
    ? [
        '/System/Library',
        '/System/Cryptexes',
        '/System/Volumes/Preboot',
        '/Library',
        '/Applications',
        '/usr',
        '/bin',
      ].concat('/sbin', '/private/etc', '/private/var/db', '/private/var/select', '/nix/store')
    : ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/etc/resolv.conf', '/sys', '/nix/store'];

/**
 * Secrets that root could read among `systemPaths`. Also, ssh rejects its included configuration files in a user
 * namespace, where they appear to belong to `nobody`.
 */
export const systemSecretPaths = ['shadow', 'shadow-', 'gshadow', 'gshadow-', 'ssh', 'ssl/private'].map(
  (name) => `/etc/${name}`,
);

/** Entries that identify an installation: Node, conda, a virtualenv, Go, a JDK, Homebrew, pyenv and rbenv. */
const installationMarkers = ['include/node', 'conda-meta', 'pyvenv.cfg', 'go.env', 'lib/jvm.cfg', 'Cellar', 'versions'];

/** Version managers that locate their toolchains under HOME unless `variable` is set. Paths are relative to HOME. */
const versionManagers = [
  { programs: '.cargo/bin', variable: 'RUSTUP_HOME', directory: '.rustup' },
  { programs: '.volta/bin', variable: 'VOLTA_HOME', directory: '.volta' },
  { programs: '.asdf/shims', variable: 'ASDF_DATA_DIR', directory: '.asdf' },
  { programs: '.local/share/mise/shims', variable: 'MISE_DATA_DIR', directory: '.local/share/mise' },
];

/** The installation that contains the real path `directory`, if it is recognized as part of one. */
function findInstallation(directory: string): string | undefined {
  const prefix = dirname(directory);
  if (/^(s?bin|shims)$/.test(basename(directory)) && installationMarkers.some((name) => existsSync(join(prefix, name))))
    return prefix;
  return /^.*?\/node_modules(?=\/|$)/.exec(directory)?.[0];
}

type PathResolver = typeof findRealPath;

/** The paths that must be readable to run or load `file`. None if `resolvePath` rejects it. */
export function listProgramPaths(file: string, resolvePath: PathResolver): string[] {
  const realFile = resolvePath(file);
  if (!realFile) return [];
  return [file, findInstallation(dirname(realFile)) ?? realFile];
}

function listDirectoryPaths(directory: string, ownerHome: string, resolvePath: PathResolver): string[] {
  const realDirectory = resolvePath(directory);
  if (!realDirectory) return [];
  const linkedPrograms = readdirSync(realDirectory, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink())
    .flatMap(({ name }) => listProgramPaths(join(realDirectory, name), resolvePath).slice(1));
  if (dirname(realDirectory) === ownerHome) return [directory, ...linkedPrograms];
  const installation = findInstallation(realDirectory);
  const libraries = ['lib', 'lib64', 'libexec'].map((name) => join(dirname(realDirectory), name));
  return [directory, ...(installation ? [installation] : libraries.filter(resolvePath)), ...linkedPrograms];
}

/**
 * The read-only paths and the variables that make the programs on `searchPath` work in a sandbox. Paths that resolve
 * through `untrustedPaths` are ignored, and no result is `ownerHome` or contains it.
 */
export function findToolchains(searchPath: string, ownerHome: string, untrustedPaths: string[]) {
  const directories = searchPath.split(delimiter).filter(isAbsolute);
  const resolvePath = createTrustedResolver(untrustedPaths);
  const managers = versionManagers
    .filter(
      ({ programs, directory }) =>
        directories.includes(join(ownerHome, programs)) && existsSync(join(ownerHome, directory)),
    )
    .map(({ variable, directory }) => [variable, join(ownerHome, directory)] as const);
  const isNeeded = (path: string) =>
    !isWithin(path, ownerHome) && ![...systemPaths, ...untrustedPaths].some((other) => isWithin(other, path));
  const paths = [
    ...directories.filter(isNeeded).flatMap((directory) => listDirectoryPaths(directory, ownerHome, resolvePath)),
    ...managers.map(([, path]) => path),
  ];
  return {
    readPaths: [...new Set([...paths, ...listProgramPaths(process.execPath, resolvePath)].filter(isNeeded))],
    env: Object.fromEntries(managers),
  };
}
