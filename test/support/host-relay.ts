// Relays connections into and out of a test host's network namespace, through Unix sockets.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

export async function startSocketRelay(listenAddress, targetAddress) {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (clientSocket) =>
    pipeline(clientSocket, connect({ ...targetAddress, allowHalfOpen: true, noDelay: true }), clientSocket, () => {}),
  );
  await once(server.listen(listenAddress), 'listening');
  return server;
}

if (process.argv[1] === import.meta.filename) {
  for (const [listenAddress, targetAddress] of JSON.parse(process.argv[2]))
    await startSocketRelay(listenAddress, targetAddress);
}
