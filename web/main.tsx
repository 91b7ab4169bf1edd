import { render } from 'preact';
import { createClient } from '../protocol/client/client.ts';
import { AppContext } from './app/app-context.ts';
import { createAppStore } from './app/app-store.ts';
import { Shell } from './shell/shell.tsx';
// The order of these stylesheets is their order in the cascade. Lazily loaded pages import their own.
import './ui/theme.css';
import './ui/controls.css';
import './shell/layout.css';
import './shell/sidebar.css';
import './moods/conversation.css';
import './turns/turn.css';
import './markdown/markdown.css';
import './chat/composer.css';
import './ui/dialog.css';
import './chat/message.css';
import './markdown/code.css';
import './work/work.css';
import './ui/pages.css';
import './turns/agents.css';

render(
  <AppContext.Provider value={createAppStore(createClient(location.origin))}>
    <Shell />
  </AppContext.Provider>,
  document.getElementById('app') as HTMLElement,
);
