import type { SocialStatus } from '../../protocol/social/api.ts';
import { useApp } from '../app/app-context.ts';
import { createResource } from '../app/resource.ts';
import { buildMoodUrl, buildSocialUrl, type SocialTab } from '../app/route.ts';
import { ErrorMessage, NotFoundPanel } from '../ui/fallbacks.tsx';
import { useDocumentTitle, useStore } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { PageBody, TopBar } from '../ui/top-bar.tsx';
import { useSocialResource } from './social-list.tsx';
import { SocialMemory } from './social-memory.tsx';
import { Decisions, Postmortems, SocialOutbox } from './social-outbox.tsx';
import { Cooldowns, Pressures, StatusSummary } from './social-status.tsx';
import { createSocialStore, type SocialStore } from './social-store.ts';
import '../settings/settings.css';
import './social.css';

interface Props {
  agent: string;
  tab: SocialTab | undefined;
}

export function SocialPage(props: Props) {
  const { data, failure } = useApp().socialAgentList;
  if (!data.value) return <ErrorMessage text={failure.value} />;
  const mood = data.value.find(({ agent }) => agent === props.agent)?.mood;
  return mood ? (
    <SocialAgentPage key={`${props.agent} ${mood}`} {...props} mood={mood} />
  ) : (
    <NotFoundPanel resourceName="social agent" />
  );
}

function SocialAgentPage({ agent, tab, mood }: Props & { mood: string }) {
  const { client, permissions } = useApp();
  const store = useStore(() => createSocialStore(client, agent, mood));
  const title = `${agent} in public`;
  useDocumentTitle(title);
  return (
    <>
      <TopBar title={title}>
        <a class="button small" href={buildMoodUrl(mood)}>
          <Icon name="hash" />
          Its Mood
        </a>
      </TopBar>
      <PageBody>
        <Tabs<SocialTab | undefined>
          label={title}
          options={[
            [undefined, 'Now'],
            ['decisions', 'Decisions'],
            permissions.value.canManageMoods && ['memory', 'Memory'],
          ]}
          selected={tab}
          buildUrl={(value) => buildSocialUrl(agent, value)}
        />
        {tab === 'decisions' && <Decisions store={store} />}
        {tab === 'memory' && <SocialMemory store={store} />}
        {!tab && <StatusTab store={store} />}
      </PageBody>
    </>
  );
}

function StatusTab({ store }: { store: SocialStore }) {
  const { data, failure } = useSocialResource(store, () => createResource<SocialStatus>(store.api.getStatus));
  const status = data.value;
  return (
    <>
      <ErrorMessage text={failure.value} />
      {status && (
        <>
          <StatusSummary store={store} status={status} />
          <Pressures status={status} />
          <Cooldowns store={store} status={status} />
          <SocialOutbox store={store} awaitingCount={status.awaiting} />
          <Postmortems store={store} />
        </>
      )}
    </>
  );
}
