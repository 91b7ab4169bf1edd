import { createProjector, type TableSet } from '../../record/table-set.ts';

export default {
  moduleUrl: import.meta.url,
  project: createProjector({
    preview_started(sql, mood, { id, slot, repo, text, author, public: isPublic }) {
      sql.run(
        "INSERT OR REPLACE INTO previews SELECT root, ?, ?, key, ?, ?, ?, ?, 'starting' FROM moods WHERE key = ?",
        ...[slot, id, repo ?? null, text, Number(isPublic), author, mood],
      );
    },

    preview_ready: (sql, _, { preview }) => sql.run("UPDATE previews SET state = 'ready' WHERE id = ?", preview),

    preview_ended(sql, _, { preview, by }) {
      // An exited preview keeps its row, so that its log stays readable.
      sql.run(
        by === 'stop' ? 'DELETE FROM previews WHERE id = ?' : "UPDATE previews SET state = 'exited' WHERE id = ?",
        preview,
      );
    },
  }),
  projectedTables: ['previews'],
  scrubbedColumns: [['previews', 'command']],
} satisfies TableSet;
