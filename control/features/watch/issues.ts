// The sources for GitHub's issues and pull requests. `target` has the form owner/repo#12.
import { z } from 'zod';
import { hour } from '../../clock.ts';
import type { SourceClients, WatchSource, WatchSubject } from './source.ts';

const Issue = z.object({
  title: z.string(),
  state: z.string(),
  state_reason: z.string().nullish(),
  comments: z.number(),
  pull_request: z.object({}).nullish(),
});

const Pull = z.object({
  title: z.string(),
  state: z.string(),
  merged: z.boolean(),
  draft: z.boolean().optional(),
  comments: z.number(),
  review_comments: z.number(),
  head: z.object({ sha: z.hex() }),
});

const CheckRuns = z.object({ check_runs: z.array(z.object({ name: z.string(), conclusion: z.string().nullable() })) });
const Statuses = z.object({ statuses: z.array(z.object({ context: z.string(), state: z.string() })) });

interface IssueReading {
  title: string;
  state: string;
  comments: number;
}

interface PullReading extends IssueReading {
  head: string;
  /** The last result for `head`. It is kept while checks rerun, so that a rerun with the same result posts no line. */
  verdict: 'none' | 'passed' | 'failed';
  failed: string[];
  running: boolean;
}

const buildApiPath = (target: string, kind: 'issues' | 'pulls') => `/repos/${target.replace('#', `/${kind}/`)}`;

const fetchIssue = ({ target, useToken }: WatchSubject, { github }: SourceClients) =>
  github.get(buildApiPath(target, 'issues'), Issue, useToken);

/** Issues and pull requests share one number sequence, so this needs a request to GitHub. */
export const isPullRequest = async (subject: WatchSubject, clients: SourceClients): Promise<boolean> =>
  Boolean((await fetchIssue(subject, clients)).pull_request);

const isClosed = (state: string): boolean => state !== 'open' && state !== 'draft';

const getNextCheckTime = (
  { useToken }: WatchSubject,
  { state }: IssueReading,
  { now, github }: SourceClients,
): number => now() + Math.max(github.getPollInterval(useToken), isClosed(state) ? hour : 0);

function describeStateChange(previous: string, current: string): string | false {
  if (previous === current) return false;
  if (isClosed(current)) return current;
  if (isClosed(previous)) return 'reopened';
  return current === 'draft' ? 'back to draft' : 'ready for review';
}

function formatChangeLine(
  target: string,
  previous: IssueReading,
  current: IssueReading,
  ...otherChanges: (string | false)[]
) {
  const newCommentCount = current.comments - previous.comments;
  const comments = newCommentCount > 0 && `${newCommentCount} new comment${newCommentCount === 1 ? '' : 's'}`;
  const changes = [describeStateChange(previous.state, current.state), ...otherChanges, comments].filter(Boolean);
  // The title comes last, so that it can neither spoof a change nor cause one to be truncated.
  return changes.length > 0 ? `${target}: ${changes.join(', ')} · ${current.title}` : undefined;
}

export const issueSource: WatchSource<IssueReading> = {
  async read(subject, clients) {
    const { title, state, state_reason, comments } = await fetchIssue(subject, clients);
    return {
      title,
      comments,
      state: state === 'closed' && state_reason === 'not_planned' ? 'closed as not planned' : state,
    };
  },
  formatStatus: ({ state, title }) => `${state} · ${title}`,
  describeChange: (target, previous, current) => formatChangeLine(target, previous, current),
  getNextCheckTime,
  buildUrl: (target, { watch }) => `${watch.github.url}/${target.replace('#', '/issues/')}`,
};

/** Reads both check runs and commit statuses, because CI may report through either. */
async function readChecks({ target, useToken }: WatchSubject, { github }: SourceClients, head: string) {
  const commitPath = `/repos/${target.split('#')[0]}/commits/${head}`;
  const runs = (await github.listPages(`${commitPath}/check-runs`, CheckRuns, useToken)).flatMap(
    (page) => page.check_runs,
  );
  const statuses = (await github.listPages(`${commitPath}/status`, Statuses, useToken)).flatMap(
    (page) => page.statuses,
  );
  return [
    ...runs.map(({ name, conclusion }) => ({ name, result: conclusion ?? 'pending' })),
    ...statuses.map(({ context, state }) => ({ name: context, result: state })),
  ];
}

const nonFailureResults = new Set(['success', 'neutral', 'skipped', 'pending']);
const maxNameCount = 3;

function formatCheckResult({ verdict, failed }: PullReading): string {
  if (verdict !== 'failed') return verdict === 'passed' ? 'checks passed' : 'no checks';
  const overflow = failed.length > maxNameCount ? ` and ${failed.length - maxNameCount} more` : '';
  return `checks failed (${failed.slice(0, maxNameCount).join(', ')}${overflow})`;
}

export const pullSource: WatchSource<PullReading> = {
  async read(subject, clients, previous) {
    const pullRequest = await clients.github.get(buildApiPath(subject.target, 'pulls'), Pull, subject.useToken);
    const head = pullRequest.head.sha;
    const checks = await readChecks(subject, clients, head);
    const failed = checks.filter(({ result }) => !nonFailureResults.has(result)).map(({ name }) => name);
    const running = checks.some(({ result }) => result === 'pending');
    const reading: PullReading = {
      title: pullRequest.title,
      state: pullRequest.merged
        ? 'merged'
        : pullRequest.state === 'open' && pullRequest.draft
          ? 'draft'
          : pullRequest.state,
      comments: pullRequest.comments + pullRequest.review_comments,
      head,
      verdict: 'none',
      failed,
      running,
    };
    if (failed.length > 0) return { ...reading, verdict: 'failed' };
    if (checks.length > 0 && !running) return { ...reading, verdict: 'passed' };
    return previous?.head === head ? { ...reading, verdict: previous.verdict, failed: previous.failed } : reading;
  },
  formatStatus: (reading) =>
    `${reading.state}, ${reading.running ? 'checks running' : formatCheckResult(reading)} · ${reading.title}`,
  describeChange(target, previous, current) {
    const hasNewHead = previous.head !== current.head;
    const hasNewResult = current.verdict !== 'none' && (hasNewHead || previous.verdict !== current.verdict);
    return formatChangeLine(
      target,
      previous,
      current,
      hasNewHead && `now at ${current.head.slice(0, 7)}`,
      hasNewResult && formatCheckResult(current),
    );
  },
  getNextCheckTime,
  buildUrl: (target, { watch }) => `${watch.github.url}/${target.replace('#', '/pull/')}`,
};
