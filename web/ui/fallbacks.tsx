// The empty, error and signed-out states.

import type { ComponentChildren } from 'preact';
import { getErrorMessage } from '../../protocol/errors.ts';
import { wikiLoginPath } from '../../protocol/wiki/accounts.ts';
import { useApp } from '../app/app-context.ts';
import logo from '../icon.svg';
import { useDocumentTitle } from './hooks.ts';

export const Logo = () => <img class="logo" src={logo} alt="" />;

export function Panel({ title, children }: { title: string; children: ComponentChildren }) {
  useDocumentTitle(title);
  return (
    <section class="panel">
      <Logo />
      <h1>{title}</h1>
      {children}
    </section>
  );
}

/**
 * Renders only the backtick spans of `text` as code. System text quotes paths and titles, so it is not parsed as
 * Markdown.
 */
export const renderInlineCode = (text: string): ComponentChildren =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

export const ErrorMessage = ({ text }: { text: string | undefined }) =>
  text ? (
    <p class="failure" role="alert">
      {renderInlineCode(text)}
    </p>
  ) : null;

export const LoadErrorPanel = ({ error, onRetry }: { error: unknown; onRetry(): void }) => (
  <Panel title="This did not load">
    <p role="alert">{getErrorMessage(error)}</p>
    <button type="button" class="button" onClick={onRetry}>
      Try again
    </button>
  </Panel>
);

export const AllMoodsLink = () => (
  <a class="button" href="/moods/">
    See all Moods
  </a>
);

export const NotFoundPanel = ({ resourceName }: { resourceName: string }) => (
  <Panel title={`No such ${resourceName}`}>
    <p>Nothing is at this address. Check it for a typing mistake.</p>
    <AllMoodsLink />
  </Panel>
);

export function SignInInstructions({ purpose }: { purpose: string }) {
  const { me, router } = useApp();
  const wikiName = !me.value?.person && me.value?.wikiSignIn;
  const returnQuery =
    router.route.value.page === 'mood' ? `?${new URLSearchParams({ to: location.pathname + location.hash })}` : '';
  return (
    <>
      <p>
        To {purpose}, run <code>magenta login</code> in a terminal and open the link that it prints.
      </p>
      {wikiName && (
        <a class="button primary" href={wikiLoginPath + returnQuery}>
          Sign in with {wikiName}
        </a>
      )}
    </>
  );
}

export const SignedOutPanel = () => (
  <Panel title="You are signed out">
    <SignInInstructions purpose="sign in" />
    <AllMoodsLink />
  </Panel>
);
