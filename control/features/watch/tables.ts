import { createProjector, type TableSet } from '../../record/table-set.ts';

export default {
  moduleUrl: import.meta.url,
  project: createProjector({
    watch_added(sql, mood, { id, source, text, useToken, wakes, author }) {
      sql.run(
        'INSERT INTO watches VALUES (?, ?, ?, ?, ?, ?, ?)',
        id,
        mood,
        source,
        text,
        Number(useToken),
        Number(wakes),
        author,
      );
    },

    watch_removed: (sql, _, { watch }) => sql.run('DELETE FROM watches WHERE id = ?', watch),
  }),
  projectedTables: ['watches'],
  scrubbedColumns: [
    ['watches', 'target'],
    ['watch_states', 'state'],
  ],
} satisfies TableSet;
