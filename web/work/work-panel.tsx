// The Work panel: a Mood's repos and their changes, its previews, and its backups and trash.
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { PushResult } from '../../protocol/api/threads.ts';
import type { Repo, WorkStatus } from '../../protocol/work/work.ts';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import type { OpenMood } from '../chat/conversation.ts';
import type { MoodStore } from '../chat/mood-store.ts';
import { parseGitDiff } from '../ui/diff.ts';
import { DiffCounts, DiffLines } from '../ui/diff-view.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { ExternalLink } from '../ui/external-link.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatCount, formatPaths, joinDetails } from '../ui/format.ts';
import { useAction, useStore } from '../ui/hooks.ts';
import { Icon, IconButton } from '../ui/icon.tsx';
import { Previews } from './previews.tsx';
import { SavedWork } from './saved-work.tsx';
import { createWorkStore } from './work-store.ts';

export function WorkPanel({ store, mood }: { store: MoodStore; mood: OpenMood }) {
  const { client, me, permissions, isWorkPanelOpen } = useApp();
  const { repos, previews } = useStore(() => createWorkStore(client, mood.slug, store.state.peek()?.latestSeq ?? 0));
  const { clones = [], work = [] } = repos.data.value ?? {};
  const reposWithoutWorktree = mood.thread ? clones.filter(({ name }) => !work.some(({ repo }) => repo === name)) : [];
  const codeServerUrl = me.value?.code && `${me.value.code}?${new URLSearchParams({ folder: mood.directory })}`;
  const panelRef = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    // On a narrow screen the panel covers its toggle button, so it takes the focus.
    if (panelRef.current && getComputedStyle(panelRef.current).position === 'absolute') panelRef.current.focus();
  }, []);

  function closePanel(): void {
    isWorkPanelOpen.value = false;
    requestAnimationFrame(() => document.querySelector<HTMLElement>('.work-toggle')?.focus());
  }

  const openCloneDialog = store.createDialogOpener({ kind: 'clone' });

  return (
    <section ref={panelRef} class="work" aria-label="Work" tabIndex={-1}>
      <header>
        <h2>Work</h2>
        <ExternalLink url={codeServerUrl}>Open in code-server</ExternalLink>
        <IconButton icon="close" label="Hide work" onClick={closePanel} />
      </header>
      <div class="work-body">
        <div class="work-heading">
          <h3>Repos</h3>
          {permissions.value.canRunCode && acceptsPosts(mood) && (
            <IconButton icon="plus" label="Clone a repo" onClick={openCloneDialog} />
          )}
        </div>
        <ErrorMessage text={repos.failure.value} />
        {!repos.data.value && !repos.failure.value && <p class="muted">Asking git…</p>}
        {repos.data.value && clones.length + work.length === 0 && <p class="muted">No repo has been cloned here.</p>}
        {work.map((repoWork) => (
          <RepoWork key={repoWork.repo} mood={mood} work={repoWork} />
        ))}
        {reposWithoutWorktree.map((repo) => (
          <RepoWithoutWorktree key={repo.name} mood={mood} repo={repo} />
        ))}
        <Previews mood={mood} previews={previews} repos={clones.map(({ name }) => name)} />
        <Disclosure class="saved" summary="Backups and trash">
          {() => <SavedWork mood={mood} />}
        </Disclosure>
      </div>
    </section>
  );
}

function RepoWork({ mood, work }: { mood: OpenMood; work: WorkStatus }) {
  const { client, permissions } = useApp();
  const { busy, failure, run } = useAction();
  const [pushResult, setPushResult] = useState<PushResult>();
  const files = useMemo(() => parseGitDiff(work.diff), [work.diff]);
  const statusParts = [
    work.base &&
      (work.ahead + work.behind > 0
        ? `${work.ahead} ahead of ${work.base}, ${work.behind} behind`
        : `Level with ${work.base}`),
    work.unpushed > 0 && `${formatCount(work.unpushed, 'commit')} unpushed`,
  ];
  return (
    <article class="card" aria-label={work.repo}>
      <header>
        <h4 class="truncated" title={work.path}>
          {work.repo}
        </h4>
        {mood.thread && permissions.value.canRunCode && (
          <button
            type="button"
            class="button small"
            disabled={busy}
            onClick={() => run(async () => setPushResult(await client.push(mood.slug, work.repo)))}
          >
            {busy ? 'Pushing…' : 'Push'}
          </button>
        )}
      </header>
      <p class="branch">
        <Icon name="branch" /> {work.branch ?? 'On no branch'}
      </p>
      <p class="muted">{joinDetails(statusParts)}</p>
      {work.unsaved.count > 0 && (
        <p class="unsaved">
          {formatCount(work.unsaved.count, 'unsaved file')}: {formatPaths(work.unsaved)}
        </p>
      )}
      <ErrorMessage text={failure} />
      {pushResult && !failure && (
        <p role="status">
          Pushed. <ExternalLink url={pushResult.pullRequest}>Open a pull request</ExternalLink>
        </p>
      )}
      {files.map((file) => (
        <Disclosure
          key={file.path}
          class="file"
          defaultOpen={files.length <= 3 && file.lines.length <= 40}
          summary={
            <>
              <span class="truncated" title={file.path}>
                {file.path}
              </span>{' '}
              <DiffCounts lines={file.lines} />
            </>
          }
        >
          {() => <DiffLines {...file} />}
        </Disclosure>
      ))}
      {work.diffCut && <p class="muted">The diff is cut short here. git diff shows the rest.</p>}
      {work.withheld.count > 0 && (
        <p class="muted">Not shown, as they may hold secrets: {formatPaths(work.withheld)}</p>
      )}
    </article>
  );
}

function RepoWithoutWorktree({ mood, repo }: { mood: OpenMood; repo: Repo }) {
  const { client } = useApp();
  const { busy, failure, run } = useAction();
  return (
    <article class="card" aria-label={repo.name}>
      <header>
        <h4 class="truncated">{repo.name}</h4>
        {acceptsPosts(mood) && (
          <button
            type="button"
            class="button small"
            disabled={busy}
            onClick={() => run(() => client.worktree(mood.slug, repo.name))}
          >
            {busy ? 'Making it…' : 'Make worktree'}
          </button>
        )}
      </header>
      <p class="muted">This thread has no worktree of it. An agent's first edit makes one.</p>
      <ErrorMessage text={failure} />
    </article>
  );
}
