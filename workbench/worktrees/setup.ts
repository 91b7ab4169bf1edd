// A repo's `.magenta.yaml`: what a new worktree needs beyond what git checks out.
import { dirname, join } from 'node:path';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { getErrorMessage } from '../../protocol/errors.ts';
import { type SetupResult, workLimits } from '../../protocol/work/work.ts';
import { runProcess } from '../../system/run-process.ts';
import { explainDeniedPath } from '../../system/sandbox/denied-paths.ts';
import { type FileSystem, openAnonymousFile } from '../files/file-system.ts';
import type { KeeperContext } from '../moods/context.ts';
import { scanSecrets } from '../moods/directories.ts';
import type { Checkout } from '../repos/checkouts.ts';

const setupFileName = '.magenta.yaml';
const CopyPattern = z.string().regex(/^(?!\/)(?!(.*\/)?\.\.(\/|$)).+$/, 'expected a path inside the repo');
const SetupFile = z.strictObject({
  copy: z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(CopyPattern).max(200).nullish()),
  setup: z.string().nullish(),
});

/** The marker file in a worktree's git directory that exists while `step` is pending. */
const getPendingMarkerPath = ({ gitDirectory }: Checkout, step: 'copy' | 'setup'): string =>
  join(gitDirectory, `magenta-owes-${step}`);

export async function markSetupPending(fs: FileSystem, worktree: Checkout): Promise<void> {
  await Promise.all([
    fs.writeFile(getPendingMarkerPath(worktree, 'copy'), ''),
    fs.writeFile(getPendingMarkerPath(worktree, 'setup'), ''),
  ]);
}

async function readSetupFile(fs: FileSystem, clone: string): Promise<z.infer<typeof SetupFile>> {
  const path = join(clone, setupFileName);
  const stats = await fs.findStats(path);
  if (!stats) return {};
  if (!stats.isFile() || stats.size > 65_536)
    throw new Error(`${setupFileName} must be a plain file of at most 64 KB.`);
  const text = (await fs.readText(path)) ?? '';
  if (/[\0\uFFFD]/.test(text)) throw new Error(`${setupFileName} is not UTF-8 text. Save it as UTF-8.`);
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), { prettyErrors: false });
  if (document.errors[0]) throw new Error(`${setupFileName}: ${document.errors[0].message}`);
  const parsed = SetupFile.safeParse(document.toJS() ?? {});
  if (!parsed.success) throw new Error(`${setupFileName}: ${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

/** Copies the matches of `patterns` from the clone to the worktree. It follows no symlink and overwrites no file. */
async function copyFromClone(
  fs: FileSystem,
  { clone, path }: Checkout,
  patterns: string[],
  copied: string[],
): Promise<void> {
  for (const name of await fs.listMatches(clone, patterns)) {
    const sourcePath = join(clone, name);
    if (
      /(^|\/)\.(git|\.)(\/|$)|^\//i.test(name) ||
      (await fs.findRealPath(dirname(sourcePath))) !== dirname(sourcePath)
    )
      continue;
    if (!(await fs.createParents(path, name)) || (await fs.findStats(join(path, name)))) continue;
    await fs.copyTree(sourcePath, join(path, name));
    copied.push(name);
  }
}

/** Runs the pending steps of `worktree`, and appends the paths that it copies to `copied`. */
export async function setUpWorktree(
  context: KeeperContext,
  worktree: Checkout,
  mayRun: boolean,
  copied: string[],
): Promise<SetupResult> {
  if (!(await context.fs.findStats(getPendingMarkerPath(worktree, 'setup')))) return { outcome: 'none' };
  let command: string | null | undefined;
  try {
    const file = await readSetupFile(context.fs, worktree.clone);
    command = file.setup;
    if (file.copy && (await context.fs.findStats(getPendingMarkerPath(worktree, 'copy'))))
      await copyFromClone(context.fs, worktree, file.copy, copied);
    await context.fs.removeTree(getPendingMarkerPath(worktree, 'copy'));
  } catch (error) {
    return { outcome: 'failed', output: getErrorMessage(error) };
  }
  if (command && !mayRun) return { outcome: 'skipped', command };
  const setup = command ? await runSetupCommand(context, worktree, command) : ({ outcome: 'none' } as const);
  await context.fs.removeTree(getPendingMarkerPath(worktree, 'setup'));
  return setup;
}

/** Output goes to an unlinked file, since a background process of the command would keep a pipe open. */
async function runSetupCommand(context: KeeperContext, worktree: Checkout, command: string): Promise<SetupResult> {
  const { environment, sandbox, redactor } = context;
  const { path, clone } = worktree;
  const output = await openAnonymousFile();
  try {
    // execa's types know only the first few descriptors.
    const descriptor = output.fd as 3;
    const { failed, timedOut } = await runProcess('sh', ['-ec', command], {
      cwd: path,
      sandbox,
      env: { ...environment, MAGENTA_CLONE: clone },
      stdio: ['ignore', descriptor, descriptor],
      timeout: workLimits.setupMinutes * 60_000,
      killDescendants: true,
      reject: false,
    });
    if (!failed) return { outcome: 'ran', command };
    await scanSecrets(context, worktree);
    const stream = redactor.createStream();
    let tail = '';
    const readOptions = { start: 0, end: (await output.stat()).size, encoding: 'utf8', autoClose: false } as const;
    for await (const text of output.createReadStream(readOptions)) tail = (tail + stream.push(text)).slice(-4000);
    const timeoutNotice = timedOut ? `\nStopped after ${workLimits.setupMinutes} minutes.` : '';
    tail += stream.end();
    const denial = explainDeniedPath(sandbox, tail);
    return { outcome: 'failed', command, output: tail + timeoutNotice + (denial ? `\n${denial}` : '') };
  } finally {
    await output.close();
  }
}
