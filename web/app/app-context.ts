import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { AppStore } from './app-store.ts';

export const AppContext = createContext<AppStore | undefined>(undefined);

export function useApp(): AppStore {
  const app = useContext(AppContext);
  if (!app) throw new Error('useApp() was called outside an AppContext.Provider.');
  return app;
}
