// How each event updates the tables that belong to no feature. Nothing else writes to them.
import type { EventKind } from '../../protocol/events.ts';
import { conversationProjections } from './conversation-projections.ts';
import { messageProjections } from './message-projections.ts';
import { moodProjections } from './mood-projections.ts';
import { addToSearchIndex } from './search.ts';
import { extendSeqBounds } from './seq-bounds.ts';
import { serverProjections } from './server-projections.ts';
import { createProjector, type Projection, type TableSet } from './table-set.ts';
import { turnProjections } from './turn-projections.ts';

/** Has every kind, so a new one is a type error here. `null` if no core table, or only a feature's, depends on it. */
const projections: { [K in EventKind]: Projection<K> | null } = {
  ...messageProjections,
  ...moodProjections,
  ...turnProjections,
  ...serverProjections,
  thought: null,
  tool_call: null,
  tool_result: null,
  silence: null,
  notice: null,
  thread_opened: null,
  tools_requested: null,
  kick: null,
  redaction: null,
  watch_added: null,
  watch_removed: null,
  watch_changed: null,
  preview_started: null,
  preview_ready: null,
  preview_ended: null,
  summary_requested: null,
  branch_pushed: null,
};

const projectByKind = createProjector(projections);
const projectConversation = createProjector(conversationProjections);

export default {
  moduleUrl: import.meta.url,
  project(sql, mood, event) {
    addToSearchIndex(sql, mood, event);
    extendSeqBounds(sql, event);
    projectByKind(sql, mood, event);
    projectConversation(sql, mood, event);
  },
  projectedTables: (
    'moods slugs thread_names operations repos participants mentions wikilinks inbox erased edits reactions attachments ' +
    'owed holds turns sessions talk attention summaries approvals settings az5 bans eras days heaps'
  ).split(' '),
  scrubbedColumns: [
    ['moods', 'title'],
    ['holds', 'text'],
    ['settings', 'value'],
    ['eras', 'name'],
    ['plugin_state', 'document'],
  ],
} satisfies TableSet;
