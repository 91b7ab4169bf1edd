import type { FunctionComponent } from 'preact';
import { ErrorMessage } from './fallbacks.tsx';
import { useAsyncData } from './hooks.ts';

/** Returns a component that fetches its script and styles through `load` when it is first rendered. */
export const createLazyComponent =
  <Props extends object>(load: () => Promise<FunctionComponent<Props>>) =>
  (props: Props) => {
    const { data: Component, failure } = useAsyncData(load, []);
    if (Component) return <Component {...props} />;
    return <ErrorMessage text={failure && 'This part of the page did not load. Reload the page to try again.'} />;
  };
