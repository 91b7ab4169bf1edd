import { useEffect, useState } from 'preact/hooks';
import type { Event } from '../../protocol/events.ts';
import { useApp } from '../app/app-context.ts';
import { isPushSupported, renewPushSubscription, subscribeToPush, unsubscribeFromPush } from '../app/push.ts';
import { ErrorMessage, SignedOutPanel } from '../ui/fallbacks.tsx';
import { useAction, useDocumentTitle } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { TopBar } from '../ui/top-bar.tsx';
import { SearchResults } from './search-results.tsx';

export const InboxPage = () => (useApp().userName.value ? <Inbox /> : <SignedOutPanel />);

function Inbox() {
  const { client, permissions, moods, unread } = useApp();
  useDocumentTitle('Inbox');
  function isUnread({ mood, seq }: Event): boolean {
    const counts = unread.data.value?.get(moods.bySlug.value.get(mood)?.key ?? 0);
    return !!counts && seq > counts.read;
  }
  return (
    <>
      <TopBar title="Inbox" />
      <div class="page-body">
        {permissions.value.canEditOwnData && <PushToggle />}
        <section class="search-results" aria-label="Inbox">
          <SearchResults
            load={client.inbox}
            dependencies={[unread.data.value]}
            isUnread={isUnread}
            emptyText="Nothing yet. Mentions of you, and agents' answers to you, arrive here."
          />
        </section>
      </div>
    </>
  );
}

function PushToggle() {
  const { client, me } = useApp();
  const { busy, failure, run } = useAction();
  const [isSubscribed, setIsSubscribed] = useState(false);
  useEffect(() => void run(async () => setIsSubscribed(await renewPushSubscription(client))), []);

  async function toggleSubscription(): Promise<void> {
    await (isSubscribed ? unsubscribeFromPush(client) : subscribeToPush(client, me.value?.pushKey ?? ''));
    setIsSubscribed(!isSubscribed);
  }

  return (
    <div class="callout">
      <Icon name="bell" />
      <div>
        {isPushSupported()
          ? isSubscribed
            ? 'This device is notified of what arrives here, unless you have read it.'
            : 'Get a notification on this device when something arrives here.'
          : 'This browser cannot be notified. On an iPhone, add this page to the home screen first.'}
        <ErrorMessage text={failure} />
      </div>
      {isPushSupported() && (
        <button type="button" class="button small" disabled={busy} onClick={() => run(toggleSubscription)}>
          {isSubscribed ? 'Turn off' : 'Turn on'}
        </button>
      )}
    </div>
  );
}
