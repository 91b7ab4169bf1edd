import { useEffect } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import type { Route } from '../app/route.ts';
import { MoodPage } from '../moods/mood-page.tsx';
import { NewMoodButton } from '../moods/new-mood.tsx';
import { InboxPage } from '../search/inbox-page.tsx';
import { SearchPage } from '../search/search-page.tsx';
import { Az5Banner } from '../settings/az5.tsx';
import { LoadErrorPanel, NotFoundPanel, Panel, SignInInstructions } from '../ui/fallbacks.tsx';
import { createLazyComponent } from '../ui/lazy.tsx';
import { DevicesPage } from './devices-page.tsx';
import { LoginPage } from './login-page.tsx';
import { Sidebar } from './sidebar.tsx';

const MemoryPage = createLazyComponent(async () => (await import('../search/memory-page.tsx')).MemoryPage);
const SettingsPage = createLazyComponent(async () => (await import('../settings/settings-page.tsx')).SettingsPage);
const SocialPage = createLazyComponent(async () => (await import('../social/social-page.tsx')).SocialPage);
const StatusPage = createLazyComponent(async () => (await import('./status-page.tsx')).StatusPage);
const UsagePage = createLazyComponent(async () => (await import('../turns/usage-page.tsx')).UsagePage);

type WorkspaceRoute = Exclude<Route, { page: 'login' }>;

export function Shell() {
  const { router, me, meError, refreshMe } = useApp();
  const route = router.route.value;
  // A redaction does not identify the texts that it changed, so the key remounts the workspace and reloads all data.
  if (route.page !== 'login' && me.value?.mayRead) return <Workspace key={me.value.redaction} route={route} />;
  return (
    <main class="standalone">
      {route.page === 'login' ? (
        <LoginPage key={route.code} code={route.code} refusalReason={route.refusalReason} />
      ) : me.value ? (
        <Panel title="This Magenta is private">
          <SignInInstructions purpose="read it" />
        </Panel>
      ) : (
        !!meError.value && <LoadErrorPanel error={meError.value} onRetry={refreshMe} />
      )}
    </main>
  );
}

function Workspace({ route }: { route: WorkspaceRoute }) {
  const { moods, userName } = useApp();
  // A socket is authenticated when it opens, so reconnect when the user changes.
  useEffect(() => {
    void moods.start();
    return moods.stop;
  }, [userName.value]);
  return (
    <div class="workspace" data-page={route.page}>
      <button type="button" class="button skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip the list of Moods
      </button>
      <div class="banners">
        <div class="connection" role="status">
          {moods.isOffline.value && <p>Offline. Reconnecting…</p>}
        </div>
        <Az5Banner />
      </div>
      <Sidebar route={route} />
      <main tabIndex={-1}>{renderPage(route)}</main>
    </div>
  );
}

function renderPage(route: WorkspaceRoute) {
  switch (route.page) {
    case 'home':
      return <HomePage />;
    case 'mood':
      return <MoodPage slug={route.slug} targetId={route.targetId} />;
    case 'memory':
      return <MemoryPage slug={route.slug} />;
    case 'settings':
      return <SettingsPage scope={route.scope} tab={route.tab} />;
    case 'social':
      return <SocialPage agent={route.agent} tab={route.tab} />;
    case 'usage':
      return <UsagePage />;
    case 'search':
      return <SearchPage query={route.query} />;
    case 'inbox':
      return <InboxPage />;
    case 'status':
      return <StatusPage />;
    case 'devices':
      return <DevicesPage />;
    case 'unknown':
      return <NotFoundPanel resourceName="page" />;
  }
}

function HomePage() {
  const { permissions, moods } = useApp();
  if (!moods.state.value) return null;
  return (
    <Panel title={moods.state.value.length > 0 ? 'Choose a Mood' : 'Start the first Mood'}>
      <p>A Mood is a conversation with a directory of its own. Mention an agent in it, and watch it work there.</p>
      {permissions.value.canCreateMoods && <NewMoodButton class="button primary">Create a Mood</NewMoodButton>}
      {!permissions.value.canPost && <SignInInstructions purpose="take part" />}
    </Panel>
  );
}
