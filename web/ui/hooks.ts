import { useEffect, useMemo, useState } from 'preact/hooks';
import { getErrorCode, getErrorMessage } from '../../protocol/errors.ts';
import { useApp } from '../app/app-context.ts';

/** Returns `run`, which executes an async action, with its `busy` state and its `failure` message. */
export function useAction() {
  const { refreshMe } = useApp();
  const [{ busy, failure }, setState] = useState<{ busy: boolean; failure?: string }>({ busy: false });
  async function run(action: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await action();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, failure: getErrorMessage(error) });
      if (getErrorCode(error) === 'sign_in_required') void refreshMe();
    }
  }
  return { busy, failure, run };
}

/** Creates a store once, starts it on mount and stops it on unmount. */
export function useStore<Store extends { start(): unknown; stop(): void }>(createStore: () => Store): Store {
  const store = useMemo(createStore, []);
  useEffect(() => {
    store.start();
    return store.stop;
  }, [store]);
  return store;
}

/**
 * Calls `load` whenever `dependencies` change. Returns the latest call's result, or the previous one while it is
 * pending.
 */
export function useAsyncData<T>(load: () => Promise<T>, dependencies: unknown[]): { data?: T; failure?: string } {
  const [state, setState] = useState<{ data?: T; failure?: string }>({});
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (data) => isCurrent && setState({ data }),
      (error) => isCurrent && setState({ failure: getErrorMessage(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, dependencies);
  return state;
}

export function useDocumentTitle(title: string | undefined): void {
  const mentionCount = useApp().mentionCount.value;
  useEffect(() => {
    document.title = `${mentionCount > 0 ? `(${mentionCount}) ` : ''}${title ? `${title} · ` : ''}Magenta`;
  }, [title, mentionCount]);
}
