// The peer for fan-out: Prosody, a chat server that archives its rooms, with a minimal XMPP client.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';

async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

// Disables the occupant list, with which filling a room would take minutes. Posts do not use it.
const quickJoinModule =
  'module:hook("muc-room-pre-create", function(event) event.room.send_occupant_list = function() end end)';

const buildConfig = (directory, port) => `
run_as_root = true
data_path = ${JSON.stringify(directory)}
certificates = ${JSON.stringify(directory)}
plugin_paths = { ${JSON.stringify(directory)} }
log = { info = "*console" }
interfaces = { "127.0.0.1" }
c2s_ports = { ${port} }
c2s_require_encryption = false
network_settings = { nagle = false }
modules_enabled = { "saslauth" }
modules_disabled = { "s2s" }
VirtualHost "localhost"
  authentication = "anonymous"
Component "rooms.localhost" "muc"
  modules_enabled = { "muc_mam", "quick_join" }
  muc_room_locking = false
  muc_log_all_rooms = true
  muc_room_default_presence_broadcast = { visitor = false, participant = false, moderator = false }
`;

const streamHeader =
  "<stream:stream to='localhost' version='1.0' xmlns='jabber:client' xmlns:stream='http://etherx.jabber.org/streams'>";

/** Resolves with undefined if Prosody is not installed. */
export async function startProsody(scope) {
  const directory = scope.directory('prosody');
  const port = await findFreePort();
  const config = join(directory, 'prosody.cfg.lua');
  writeFileSync(config, buildConfig(directory, port));
  writeFileSync(join(directory, 'mod_quick_join.lua'), quickJoinModule);
  try {
    await scope.serve('prosody', ['-F', '--config', config], /Activated service 'c2s' on \[/);
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }

  let readerCount = 0;
  /** Signs in anonymously and joins `room`. Resolves with the socket, and a function that posts to `room`. */
  return async function joinRoom(room) {
    const socket = connect({ port, host: '127.0.0.1', noDelay: true });
    scope.defer(() => socket.destroy());
    const sendStanza = (stanza, expected) =>
      new Promise((resolve, reject) => {
        let response = '';
        socket.once('error', reject).on('data', function handleData(bytes) {
          response += bytes;
          if (!response.includes(expected)) return;
          socket.off('data', handleData).off('error', reject);
          resolve();
        });
        socket.write(stanza);
      });
    const address = `${room}@rooms.localhost`;
    const noHistory = "<x xmlns='http://jabber.org/protocol/muc'><history maxstanzas='0'/></x>";
    await sendStanza(streamHeader, '</stream:features>');
    await sendStanza("<auth xmlns='urn:ietf:params:xml:ns:xmpp-sasl' mechanism='ANONYMOUS'/>", '<success');
    await sendStanza(streamHeader, '</stream:features>');
    await sendStanza("<iq type='set' id='bind'><bind xmlns='urn:ietf:params:xml:ns:xmpp-bind'/></iq>", '</iq>');
    await sendStanza(`<presence to='${address}/reader${readerCount++}'>${noHistory}</presence>`, '<subject');
    const post = (text) => socket.write(`<message to='${address}' type='groupchat'><body>${text}</body></message>`);
    return { socket, post };
  };
}
