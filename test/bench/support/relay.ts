// The floor: a minimal Node server that stores a post durably, broadcasts it to its readers, and serves it.
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { WebSocketServer } from 'ws';

const file = fileURLToPath(import.meta.url);

/** Starts the relay in a process of its own. Each path is a room: POST to it, GET its newest 50, or open a socket. */
export async function startRelay(scope) {
  const args = [file, join(scope.directory('relay'), 'posts.db')];
  const { pid, match } = await scope.serve(process.execPath, args, /listening on (\S+)\n/);
  return { pid, url: match[1] };
}

function serveRelay(databaseFile) {
  const sql = new Database(databaseFile);
  sql.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    CREATE TABLE posts (seq INTEGER PRIMARY KEY, room TEXT, text TEXT)`);
  const insert = sql.prepare('INSERT INTO posts (room, text) VALUES (?, ?)');
  const selectNewest = sql.prepare('SELECT seq, text FROM posts WHERE room = ? ORDER BY seq DESC LIMIT 50');
  const rooms = new Map();

  const server = createServer(async (request, response) => {
    if (request.method === 'GET') return response.end(JSON.stringify({ events: selectNewest.all(request.url) }));
    const { text } = await json(request);
    const frame = Buffer.from(JSON.stringify([{ seq: insert.run(request.url, text).lastInsertRowid, text }]));
    for (const socket of rooms.get(request.url) ?? []) socket.send(frame, { binary: false });
    response.end(frame);
  });
  new WebSocketServer({ server }).on('connection', (socket, { url }) => {
    rooms.set(url, (rooms.get(url) ?? new Set()).add(socket));
  });
  server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
}

if (process.argv[1] === file) serveRelay(process.argv[2]);
