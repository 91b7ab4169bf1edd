import type { Event, EventKind, EventOf } from '../../protocol/events.ts';
import type { Sql } from './database.ts';

/** Reads only `event` and the tables, never the clock or the config, so that `magenta verify` can replay it. */
export type Projection<K extends EventKind> = (sql: Sql, mood: number, event: EventOf<K>) => void;
export type Projections = { [K in EventKind]?: Projection<K> };

/** A group of tables, and how events update them. The migrations create the tables. */
export interface TableSet {
  /** The URL of the module whose default export is this value. Verify's worker thread imports it from there. */
  moduleUrl: string;
  project(sql: Sql, mood: number, event: Event): void;
  /** The tables that `project` derives from the log alone. `magenta verify` rebuilds and compares them. */
  projectedTables: string[];
  /** The columns that hold a copy of an event's text. `magenta redact` rewrites them. */
  scrubbedColumns: [table: string, column: string][];
}

/** Returns a function that calls the projection for each event's kind, if `projections` has one. */
export const createProjector =
  (projections: { [K in EventKind]?: Projection<K> | null }): TableSet['project'] =>
  (sql, mood, event) =>
    (projections[event.kind] as Projection<EventKind> | null | undefined)?.(sql, mood, event);
