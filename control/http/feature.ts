import type { HookHandlers } from '../hooks.ts';
import type { ConfigResolver } from '../live-config.ts';
import type { TableSet } from '../record/table-set.ts';
import type { App } from './route.ts';
import type { Tool } from './tool.ts';

/** What a directory of `features/` exports. `Dependencies` names the parts of the core that it uses. */
export interface Feature<Dependencies> {
  /** Its projections and scrubbed columns. */
  tables?: TableSet;
  resolveConfig?: ConfigResolver;
  /** Runs once the record is open, before any request is served. */
  start(dependencies: Dependencies): RunningFeature;
}

export interface RunningFeature {
  /** Adds request hooks that run before the security headers are set, and before the request is authorized. */
  addInterceptors?(app: App): void;
  addRoutes?(app: App): void;
  /** Tools at /mcp, by name. */
  tools?: Record<string, Tool>;
  hooks?: Partial<HookHandlers>;
  /** Cancels its timers and closes its connections. The record is still open. */
  close?(): void;
}
