// Each container's settings. They are in files that it watches, not in its environment, so that a changed secret needs
// no restart and `docker inspect` shows none.

import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../protocol/config/config.ts';
import type { GitIdentity } from '../protocol/config/git-identity.ts';
import { fingerprintKey } from '../protocol/link/host.ts';
import { listReferencedNames } from '../protocol/variable-references.ts';
import { formatAuthorizedKeys } from '../router/tables.ts';
import { runProcessSync } from '../system/spawn-process.ts';
import { listAuthorizedPeople } from './access.ts';
import { type Change, type DesiredState, partitionAgents } from './desired-state.ts';
import { type FileSpec, planEntry, statIfExists } from './files.ts';
import {
  containerPaths,
  getContainerName,
  getControlUrl,
  getSubnetAddresses,
  settingsFiles,
  workbenchContainer,
  workbenchUser,
} from './layout.ts';

interface WorkerSettings<Section> {
  server: string;
  key: string;
  /** Its part of magenta.yaml, with each `${NAME}` still in it. */
  own: Section;
  /** The secrets that `own` names. */
  secrets: Record<string, string>;
}
export type RunnerFile = WorkerSettings<Agent>;
export type KeeperFile = WorkerSettings<{ git?: GitIdentity; address: string }>;

const listSecretNames = (settings: unknown): string[] => listReferencedNames(JSON.stringify(settings ?? ''));

/** Returns the secrets that `section` references. */
export const pickReferencedSecrets = ({ secrets }: DesiredState, section: unknown): Record<string, string> =>
  Object.fromEntries(Object.entries(secrets).filter(([name]) => listSecretNames(section).includes(name)));

function buildWorkerFiles<Section extends { git?: GitIdentity }>(
  desired: DesiredState,
  { container, uid, key, own: section }: { container: string; uid: number; key: string; own: Section },
): FileSpec[] {
  const { layout, config, secrets } = desired;
  const directory = layout.getSettingsDirectory(container);
  const buildFileSpec = (name: string, content: string): FileSpec => ({
    path: join(directory, name),
    content,
    uid,
    mode: 0o400,
  });
  const [keyName] = listSecretNames(section.git?.deployKey);
  const git = keyName
    ? { ...section.git, deployKey: join(containerPaths.settings, settingsFiles.deployKey) }
    : section.git;
  const settings: WorkerSettings<Section> = {
    server: getControlUrl(config.host),
    key,
    own: { ...section, git },
    secrets: pickReferencedSecrets(desired, section),
  };
  return [
    { path: directory, mode: 0o755 },
    ...(keyName ? [buildFileSpec(settingsFiles.deployKey, `${secrets[keyName] ?? ''}\n`)] : []),
    buildFileSpec(settingsFiles.worker, JSON.stringify(settings)),
  ];
}

function buildWorkbenchFiles(desired: DesiredState): FileSpec[] {
  const { layout, config, generations, deriveKey } = desired;
  const { uid, name: login } = workbenchUser;
  const section = { git: config.keeper.git, address: getSubnetAddresses(config.host).workbench };
  function createToken(person: string, key: string): string {
    const generation = generations.find((entry) => entry.person === person && entry.key === key)?.generation ?? 0;
    return deriveKey({ is: 'shell', person, key, generation });
  }
  const keys = formatAuthorizedKeys(listAuthorizedPeople(desired), config.host, ({ name }, line) => ({
    MAGENTA_SERVER: getControlUrl(config.host),
    MAGENTA_TOKEN: createToken(name, fingerprintKey(line)),
    MAGENTA_HOME: join(containerPaths.getHomeDirectory(login), '.magenta', name),
  }));
  return [
    ...buildWorkerFiles(desired, {
      container: workbenchContainer,
      uid,
      key: deriveKey({ is: 'keeper' }),
      own: section,
    }),
    { path: join(layout.getSettingsDirectory(workbenchContainer), settingsFiles.keys), content: keys, mode: 0o600 },
  ];
}

const planRemoval = (path: string): Change[] =>
  statIfExists(path) ? [{ description: `remove ${path}`, apply: () => rmSync(path, { recursive: true }) }] : [];

export function planSettings(desired: DesiredState): Change[] {
  const { layout, config, deriveKey } = desired;
  const { hosted, skippedContainers } = partitionAgents(config);
  const entries = [
    ...buildWorkbenchFiles(desired),
    ...hosted.flatMap(({ social: _forControl, ...section }) => {
      const key = deriveKey({ is: 'runner', agent: section.name });
      return buildWorkerFiles(desired, {
        container: getContainerName(section.name),
        uid: section.uid,
        key,
        own: section,
      });
    }),
  ];
  const expectedPaths = new Set(entries.map(({ path }) => path));
  // An empty directory is kept, because a container's bind mount would not follow its replacement.
  const stalePaths = (statIfExists(layout.settings) ? readdirSync(layout.settings, { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory() && !skippedContainers.includes(entry.name))
    .flatMap(({ name }) =>
      [settingsFiles.worker, settingsFiles.deployKey].map((file) => join(layout.getSettingsDirectory(name), file)),
    )
    .filter((path) => !expectedPaths.has(path));
  const hostKeyChange: Change = {
    description: `make ${layout.sshHostKey}`,
    apply: () =>
      runProcessSync('ssh-keygen', [
        '-q',
        '-t',
        'ed25519',
        '-N',
        '',
        '-C',
        workbenchContainer,
        '-f',
        layout.sshHostKey,
      ]),
  };
  return [
    ...entries.flatMap(planEntry),
    ...stalePaths.flatMap(planRemoval),
    ...(statIfExists(layout.sshHostKey) ? [] : [hostKeyChange]),
  ];
}

export function listMissingSecrets({ config, secrets }: DesiredState): string[] {
  return [
    { name: 'The keeper', ...config.keeper },
    { name: 'watch', ...config.watch },
    { name: 'wiki', ...config.wiki },
    { name: 'chain', ...config.chain },
    ...config.agents,
  ].flatMap((section) =>
    [...new Set(listSecretNames(section))]
      .filter((name) => !Object.hasOwn(secrets, name))
      .map((name) => `${section.name} names the secret ${name}, which is not set. Run \`magenta secret set ${name}\`.`),
  );
}
