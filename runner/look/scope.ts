// What the look tier may read: the Moods' directories, except .git, ignored files, env files and private keys.

import { existsSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { containsPrivateKey, isPrivatePath } from '../../redaction/private-files.ts';
import { readResolvedFile } from '../../system/read-resolved-file.ts';
import { runProcess } from '../../system/run-process.ts';
import { isMissingInSandbox, isSandboxFailure } from '../../system/sandbox/failures.ts';
import { type Confinement, extendSandbox } from '../../system/sandbox/sandbox.ts';
import { listFiles } from './ripgrep.ts';

const maxFileBytes = 20 * 1024 * 1024;

/** The message is the same whether or not `path` exists, so that it reveals nothing. */
const createAccessError = (path: string) =>
  new Error(
    `${path} cannot be read in this turn. It does not exist, lies outside the Moods' directories, or is private: ` +
      '.git, a git-ignored file, an env file or a private key.',
  );

export class LookScope {
  readonly #moodsDirectory: string;
  readonly #directory: string;
  readonly #emptyRepo: string;
  readonly #confinement: Confinement | undefined;

  /**
   * `emptyRepo` is the path for a bare repository, with which git reads .gitignore files outside any clone. git and
   * ripgrep run under `confinement`, since a Mood's ignore files and git configuration can name any other file.
   */
  constructor(moodsDirectory: string, directory: string, emptyRepo: string, confinement?: Confinement) {
    this.#confinement = confinement && {
      ...confinement,
      sandbox: extendSandbox(confinement.sandbox, { readPaths: [emptyRepo, rgPath] }),
    };
    this.#moodsDirectory = moodsDirectory;
    this.#directory = directory;
    this.#emptyRepo = emptyRepo;
  }

  /** The real path of `path`, which is relative to the Mood's directory. Throws unless it is visible. */
  async resolvePath(path = '.'): Promise<string> {
    const realPath = await realpath(resolve(this.#directory, path)).catch(() => undefined);
    if (!realPath || (await this.filterVisible([realPath])).length === 0) throw createAccessError(path);
    return realPath;
  }

  /** The visible files at or under `path` that match `glob`, sorted. */
  async listFiles(path?: string, glob?: string): Promise<string[]> {
    return this.filterVisible(await listFiles(await this.resolvePath(path), glob, this.#confinement));
  }

  async readFile(path: string): Promise<Buffer> {
    return this.readVisibleFile(await this.resolvePath(path), path);
  }

  /** Reads `realPath`, which has passed `filterVisible`. Throws if it contains a private key. */
  async readVisibleFile(realPath: string, path = realPath): Promise<Buffer> {
    const stats = await stat(realPath);
    if (!stats.isFile()) throw new Error(`${path} is not a file. Glob lists a directory.`);
    if (stats.size > maxFileBytes)
      throw new Error(`${path} is over ${maxFileBytes / 1024 / 1024} MB, and too large to read.`);
    const content = await readResolvedFile(realPath, maxFileBytes);
    if (!content || containsPrivateKey(content.toString('latin1'))) throw createAccessError(path);
    return content;
  }

  /** The visible ones of `paths`, which are real paths. `readVisibleFile` checks their content. */
  async filterVisible(paths: string[]): Promise<string[]> {
    const root = await realpath(this.#moodsDirectory);
    // U+FFFD replaces a byte that is not UTF-8. Opening such a path could reach another file, or a symlink, of that name.
    const isAllowed = (path: string) => !path.includes('\uFFFD') && !isPrivatePath(path);
    const allowedPaths = paths.filter(
      (path) => path === root || (path.startsWith(root + sep) && isAllowed(relative(root, path))),
    );

    const repoByDirectory = new Map<string, string>([[root, root]]);
    const findRepo = (directory: string): string => {
      const repo =
        repoByDirectory.get(directory) ??
        (existsSync(join(directory, '.git')) ? directory : findRepo(dirname(directory)));
      repoByDirectory.set(directory, repo);
      return repo;
    };
    // A path is hidden if its repo ignores it, or if any enclosing repo ignores the repo inside it.
    const listRepoChain = (path: string): string[] =>
      path === root ? [] : [path, ...listRepoChain(findRepo(dirname(path)))];
    const ignoredPaths = new Set<string>();
    for (const [repo, repoPaths] of Map.groupBy(new Set(allowedPaths.flatMap(listRepoChain)), (path) =>
      findRepo(dirname(path)),
    )) {
      for (const path of await this.#listIgnored(repo, repo === root, repoPaths)) ignoredPaths.add(path);
    }
    return allowedPaths.filter((path) => !listRepoChain(path).some((ancestor) => ignoredPaths.has(ancestor)));
  }

  /** With `--no-index`, git runs no command from a repo's config. If git fails, all `paths` count as ignored. */
  async #listIgnored(directory: string, isRoot: boolean, paths: string[]): Promise<string[]> {
    if (isRoot && !existsSync(join(this.#emptyRepo, 'HEAD'))) {
      await runProcess('git', ['init', '--bare', '--template=', this.#emptyRepo], { reject: false });
    }
    const repo = ['--git-dir', isRoot ? this.#emptyRepo : '.git', '--work-tree', '.', '-c', 'core.fsmonitor=false'];
    const { exitCode, stdout, stderr, code } = await runProcess(
      'git',
      [...repo, 'check-ignore', '--no-index', '--stdin', '-z'],
      {
        ...this.#confinement,
        cwd: directory,
        // The "./" keeps a name that starts with a colon from being read as pathspec magic.
        input: paths.map((path) => `./${relative(directory, path)}\0`).join(''),
        reject: false,
        timeout: 30_000,
      },
    );
    if (code === 'ENOENT' || isMissingInSandbox(stderr))
      throw new Error('Looking at files needs git, which is not installed where this agent runs.');
    if ((exitCode !== 0 && exitCode !== 1) || isSandboxFailure(stderr)) return paths;
    return stdout
      .split('\0')
      .filter(Boolean)
      .map((path) => join(directory, path));
  }
}
