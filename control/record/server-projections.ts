// The projections of settings, moderation, eras and watches.
import type { Projections } from './table-set.ts';

export const serverProjections = {
  setting_changed(sql, mood, { seq, author, name, agent = '', value, text, until }) {
    const timed = Number(until !== undefined);
    sql.run('DELETE FROM settings WHERE mood = ? AND agent = ? AND name = ? AND timed >= ?', mood, agent, name, timed);
    if (value === null) return;
    const valueJson = JSON.stringify(name === 'instructions' ? text : value);
    sql.run(
      'INSERT INTO settings VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      mood,
      agent,
      name,
      timed,
      valueJson,
      until ? Date.parse(until) : null,
      author,
      seq,
    );
  },

  az5(sql, _, { seq, on }) {
    sql.run('DELETE FROM az5');
    if (on) sql.run('INSERT INTO az5 VALUES (?)', seq);
  },

  ban(sql, _, { person, on }) {
    sql.run(on ? 'INSERT OR IGNORE INTO bans VALUES (?)' : 'DELETE FROM bans WHERE person = ?', person);
    if (on) sql.run('DELETE FROM owed WHERE author = ?', person);
  },

  era_named(sql, _, { id, from, text }) {
    sql.run('DELETE FROM eras WHERE start = ?', Date.parse(from));
    if (text) sql.run('INSERT INTO eras VALUES (?, ?, ?)', Date.parse(from), id, text);
  },
} satisfies Projections;
