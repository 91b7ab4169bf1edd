// Formats the keeper's results as the text of events.
import type {
  FileSummary,
  RemovalBlocker,
  RestoredWork,
  SetupResult,
  WorktreeCloseResult,
} from '../../protocol/work/work.ts';
import { workLimits } from '../../protocol/work/work.ts';

const maxListedNames = 5;

export function formatList(names: string[], count = names.length): string {
  return (
    names.slice(0, maxListedNames).join(', ') + (count > maxListedNames ? ` and ${count - maxListedNames} more` : '')
  );
}

export const formatFiles = ({ paths, count }: FileSummary): string => formatList(paths, count);

const formatCount = (count: number, singular: string, plural: string): string =>
  count === 1 ? `1 ${singular}` : `${count} ${plural}`;

function formatReason(reason: RemovalBlocker): string {
  switch (reason.kind) {
    case 'unsaved_edits':
      return `${formatCount(reason.files.count, 'file has', 'files have')} unsaved edits (${formatFiles(reason.files)})`;
    case 'unpushed_commits':
      return `${formatCount(reason.count, 'commit is', 'commits are')} unpushed on ${reason.branch}${reason.hasRemote ? '' : ', and the repo has no remote'}`;
    case 'detached_commits':
      return `${formatCount(reason.count, 'commit is', 'commits are')} on no branch, up to ${reason.commit}`;
    case 'stashes':
      return `${formatCount(reason.count, 'stash was', 'stashes were')} made on its branch`;
    case 'nested_repos':
      return `a repo inside it has work that is nowhere else (${formatFiles(reason.files)})`;
    case 'in_progress':
      return `a ${reason.operation} is under way`;
    case 'fetch_failed':
      return `the fetch failed (${reason.message})`;
    case 'in_use':
      return `a process is using it (pid ${formatList(reason.pids.map(String))})`;
    case 'failed':
      return reason.message;
  }
}

export const formatReasons = ({ reasons }: WorktreeCloseResult): string => reasons.map(formatReason).join('; ');

export function formatClosedWorktree(worktree: WorktreeCloseResult): string {
  const { repo, removed, trash } = worktree;
  if (!removed)
    return `The worktree of ${repo} stays: ${formatReasons(worktree)}. It goes by itself once that is no longer so.`;
  if (!trash) return `The worktree of ${repo} was removed.`;
  return (
    `The worktree of ${repo} was removed. Its ignored files (${formatFiles(trash.files)}) are kept for ${workLimits.retentionDays} days ` +
    `in ${trash.savedTo}. Reopening the thread, or \`magenta restore\`, brings them back.`
  );
}

export function formatSetupResult(setup: SetupResult): string {
  switch (setup.outcome) {
    case 'none':
      return '';
    case 'ran':
      return `Its set-up command ran: ${setup.command}`;
    case 'skipped':
      return `Its set-up command waits for an agent, or for someone with shell: ${setup.command}`;
    case 'failed':
      return `Its set-up failed${setup.command ? ` (${setup.command})` : ''}:\n${setup.output}`;
  }
}

export function formatRestoreResult({ repo, path, files: restoredFiles, skipped, savedTo }: RestoredWork): string {
  const skippedNote =
    skipped.count > 0
      ? ` These names were taken, so those files are still in ${savedTo}: ${formatFiles(skipped)}.`
      : '';
  return `Restored ${repo} in ${path}${restoredFiles.count > 0 ? `, with ${formatFiles(restoredFiles)}` : ''}.${skippedNote}`;
}
