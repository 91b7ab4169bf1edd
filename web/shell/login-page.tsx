import { useEffect, useState } from 'preact/hooks';
import { wikiLoginErrors } from '../../protocol/wiki/accounts.ts';
import { useApp } from '../app/app-context.ts';
import { AllMoodsLink, ErrorMessage, Panel, SignInInstructions } from '../ui/fallbacks.tsx';
import { useAction } from '../ui/hooks.ts';

/**
 * Loading the page only looks up the owner of `code`. Only the button consumes it, so link previews and scanners
 * cannot.
 */
export function LoginPage({ code, refusalReason }: { code: string; refusalReason?: string }) {
  const { client, router, refreshMe } = useApp();
  const { busy, failure, run } = useAction();
  const [name, setName] = useState<string>();

  useEffect(() => {
    if (code) void run(async () => setName((await client.peekLink(code)).name));
  }, [code]);

  async function confirmSignIn(): Promise<void> {
    await client.confirmLink(code);
    await refreshMe();
    router.navigate('/moods/', 'replaceState');
  }

  if (name) {
    return (
      <Panel title={`Sign in as ${name}?`}>
        <p>This link works once. Continue only if you asked for it, and this device is yours.</p>
        <ErrorMessage text={failure} />
        <button type="button" class="button primary" disabled={busy} onClick={() => run(confirmSignIn)}>
          Sign in on this device
        </button>
      </Panel>
    );
  }
  if (code && !failure) return null;
  return (
    <Panel title={code ? 'This link did not work' : 'Sign in'}>
      <ErrorMessage text={Object.entries(wikiLoginErrors).find(([key]) => key === refusalReason)?.[1]} />
      {failure ? <p role="alert">{failure}</p> : <SignInInstructions purpose="sign in" />}
      <AllMoodsLink />
    </Panel>
  );
}
