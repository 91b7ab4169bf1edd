// Decides where the keeper's git runs, and which credentials it has there.
import { join } from 'node:path';
import { buildGitIdentityEnvironment, type GitIdentity } from '../../protocol/config/git-identity.ts';
import type { Redactor } from '../../redaction/redactor.ts';
import type { Environment } from '../../system/environment.ts';
import { type Confinement, extendSandbox, listAccessRules } from '../../system/sandbox/sandbox.ts';
import { FileSystem, unrestrictedFileSystem } from '../files/file-system.ts';
import { PathGuard } from '../files/path-guard.ts';
import { createGit, type GitFactory } from '../git/git.ts';
import { openApprovedRemotes } from './approved-remotes.ts';
import { createIsolatedTransport } from './isolated-transport.ts';
import { createDirectTransport, type Transport } from './transport.ts';

interface GitAccessOptions {
  moodsDirectory: string;
  stateDirectory: string;
  identity: GitIdentity;
  /** Of the account that runs the keeper. */
  environment: Environment;
  confinement: Confinement | undefined;
  redactor: Redactor;
  listExistingUrls(fs: FileSystem, git: GitFactory): Promise<string[]>;
}

/** The directories of the keeper's state that git writes to. */
const gitStateDirectories = ['trash', 'backups', 'tmp'];

interface GitAccess {
  /** Has the same access as `git`. */
  fs: FileSystem;
  /** For a Mood's repos. In a sandbox it has no credential, since it runs their hooks and filters. */
  git: GitFactory;
  transport: Transport;
}

export async function openGitAccess(options: GitAccessOptions): Promise<GitAccess> {
  const { moodsDirectory, stateDirectory, identity, environment, confinement, redactor } = options;
  const transfersDirectory = join(stateDirectory, 'transfers');
  const writePaths = gitStateDirectories.map((name) => join(stateDirectory, name));
  // A crash may have left files in these.
  await Promise.all(
    [transfersDirectory, join(stateDirectory, 'tmp')].map((path) => unrestrictedFileSystem.removeTree(path)),
  );
  for (const path of [transfersDirectory, ...writePaths]) await unrestrictedFileSystem.createDirectory(path);
  const ownerGit = createGit({ ...environment, ...buildGitIdentityEnvironment(identity) }, redactor);
  if (!confinement)
    return {
      fs: unrestrictedFileSystem,
      git: ownerGit,
      transport: createDirectTransport(ownerGit, transfersDirectory),
    };

  const { name, email, deployKey } = identity;
  const sandbox = extendSandbox(confinement.sandbox, {
    readPaths: [transfersDirectory],
    writePaths: [moodsDirectory, ...writePaths],
  });
  const fs = new FileSystem(new PathGuard(listAccessRules(sandbox)));
  const git = createGit({ ...confinement.env, ...buildGitIdentityEnvironment({ name, email }) }, redactor, sandbox);
  if (sandbox.unavailableReason) return { fs, git, transport: createDirectTransport(git, transfersDirectory) };
  const transport = createIsolatedTransport({
    sandbox,
    fs,
    transfersDirectory,
    approvedRemotes: await openApprovedRemotes(stateDirectory, () => options.listExistingUrls(fs, git)),
    ownerGit,
    createConfinedGit: (directory, hasCredential) =>
      createGit(
        // Set-up commands can write to the sandbox's HOME, so its git configuration must not meet the credential.
        { ...confinement.env, HOME: '/dev/null', ...buildGitIdentityEnvironment(hasCredential ? identity : {}) },
        redactor,
        extendSandbox(confinement.sandbox, {
          readPaths: hasCredential && deployKey ? [deployKey] : [],
          writePaths: [directory],
        }),
      ),
  });
  return { fs, git, transport };
}
