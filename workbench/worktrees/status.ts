// Reads the counts, unsaved files and diff that the Work panel shows. It locks no clone and does not use the network.
import { truncateText } from '../../protocol/limits.ts';
import { type WorkStatus, workLimits } from '../../protocol/work/work.ts';
import { containsPrivateKey } from '../../redaction/private-files.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import { stageEdits, withEdits } from '../git/edits.ts';
import { type Git, readCurrentBranch, resolveCommit } from '../git/git.ts';
import { listPrivateChanges } from '../git/private-changes.ts';
import type { JobInput, JobResult, KeeperContext } from '../moods/context.ts';
import { scanSecrets } from '../moods/directories.ts';
import { type Checkout, listCheckouts, mapReadableCheckouts } from '../repos/checkouts.ts';
import { relinkWorktrees } from '../repos/relink.ts';

/** The refs that a checkout's work is compared with. The first is the one to display. */
async function listBaseRefs(
  context: KeeperContext,
  { clone, thread }: Checkout,
  parentBranch?: string,
): Promise<string[]> {
  const git = context.git(clone);
  if (parentBranch && (await resolveCommit(git, `refs/heads/${parentBranch}`))) return [`refs/heads/${parentBranch}`];
  const branch = await readCurrentBranch(git);
  const upstream = branch && (await git(['for-each-ref', '--format=%(upstream)', `refs/heads/${branch}`]));
  const candidateRefs = [thread && branch && `refs/heads/${branch}`, upstream || 'refs/remotes/origin/HEAD'];
  const bases: string[] = [];
  for (const ref of candidateRefs) if (ref && (await resolveCommit(git, ref))) bases.push(ref);
  return bases;
}

const countCommits = async (git: Git, includedRevisions: string[], excludedRevisions: string[]): Promise<number> =>
  Number(await git(['rev-list', '--count', ...includedRevisions, '--not', ...excludedRevisions, '--']));

/** A larger file appears in a diff only by name, like a binary one. */
const maxDiffFileBytes = 8 * 1024 * 1024;

/** Removes the files whose old side in `diff` has a private key, and appends their paths to `withheld`. */
function removeDeletedKeys(diff: string, withheld: string[]): string {
  const included = diff.split(/^(?=diff --git )/m).filter((file) => {
    if (!containsPrivateKey(file.replace(/^\+.*\n|^[- ]/gm, ''))) return true;
    withheld.push(/^--- "?a\/(.*?)["\t]*$/m.exec(file)?.[1] ?? '');
    return false;
  });
  return included.join('');
}

function readCheckoutStatus(context: KeeperContext, checkout: Checkout, parentBranch?: string): Promise<WorkStatus> {
  return withEdits(context, checkout, async (edits) => {
    const { git } = edits;
    const [head, branch] = await Promise.all([resolveCommit(git, 'HEAD'), readCurrentBranch(git)]);
    const bases = head ? await listBaseRefs(context, checkout, parentBranch) : [];
    const [ahead, behind, mergeBase] =
      bases.length > 0
        ? await Promise.all([
            countCommits(git, [head], bases),
            countCommits(git, bases, [head]),
            git(['merge-base', head, ...bases], { optional: true }),
          ])
        : [0, 0, ''];
    const baseRevision = mergeBase || head || (await git(['hash-object', '-t', 'tree', '--stdin'], { input: '' }));

    if (edits.untracked.length > 0) await stageEdits(context.fs, checkout.path, edits, [], ['--intent-to-add']);
    const diff = [
      'diff',
      '--no-ext-diff',
      '--no-textconv',
      '--no-color',
      '--ignore-submodules=dirty',
      '--submodule=short',
    ];
    const listChangedArgs = [...diff, '--name-only', '--no-renames', baseRevision, '--'];
    const privateChanges = await listPrivateChanges(context.fs, git, checkout.path, listChangedArgs, maxDiffFileBytes);
    const withheld = privateChanges.map(({ path }) => path);
    const included = ['.', ...privateChanges.map(({ excludePathspec }) => excludePathspec)];
    // Reads beyond the limit, so that a secret which spans the truncation point is still redacted.
    const maxOutputLength = workLimits.diffCharacters + 20_000;
    const rawDiff = await git(
      [
        '-c',
        `core.bigFileThreshold=${maxDiffFileBytes}`,
        ...diff,
        '--src-prefix=a/',
        '--dst-prefix=b/',
        baseRevision,
        '--',
        ...included,
      ],
      { maxOutputLength },
    );
    await scanSecrets(context, checkout);
    const diffWithoutKeys = removeDeletedKeys(rawDiff, withheld);
    const redactedDiff =
      rawDiff.length < maxOutputLength
        ? context.redactor.redactText(diffWithoutKeys)
        : context.redactor.createStream().push(diffWithoutKeys);
    const text = truncateText(redactedDiff, workLimits.diffCharacters);
    return {
      repo: checkout.repo,
      path: checkout.path,
      branch: branch || undefined,
      base: bases[0]?.replace(/^refs\/\w+\//, ''),
      ahead,
      behind,
      unpushed: head ? await countCommits(git, [head], ['--remotes']) : 0,
      unsaved: summarizeFiles(edits.paths),
      diff: text,
      diffCut: rawDiff.length >= maxOutputLength || text.length < redactedDiff.length,
      withheld: summarizeFiles(withheld),
    };
  });
}

export async function readWorkStatus(
  context: KeeperContext,
  job: JobInput<'read_work_status'>,
): JobResult<'read_work_status'> {
  await relinkWorktrees(context, job);
  const checkouts = await listCheckouts(context, job);
  return {
    work: await mapReadableCheckouts(context, checkouts, (checkout) =>
      readCheckoutStatus(context, checkout, job.parentBranch),
    ),
  };
}
