import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import { connectToControl } from '../../protocol/link/connect.ts';
import { defineCall, Link } from '../../protocol/link/link.ts';

const reports = { add: defineCall(z.number(), z.number()) };

async function connectLinks(add) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const control = new Link({}, reports, { add });
  server.on('connection', (socket) => control.attach(socket));
  const worker = new Link(reports, {}, {});
  const disconnect = connectToControl(
    { server: `http://127.0.0.1:${server.address().port}`, key: 'key', log: console },
    worker,
  );
  onTestFinished(() => {
    disconnect();
    server.close();
  });
  const terminateSockets = () => {
    for (const socket of server.clients) socket.terminate();
  };
  return { worker, cut: terminateSockets };
}

test('each call runs once and in order, across disconnections', async () => {
  const receivedNumbers = [];
  const { worker, cut: terminateSockets } = await connectLinks((number) => {
    receivedNumbers.push(number);
    if (number % 25 === 0) terminateSockets();
    return number * 2;
  });
  const numbers = Array.from({ length: 100 }, (_, index) => index);
  expect(await Promise.all(numbers.map((number) => worker.call('add', number)))).toEqual(
    numbers.map((number) => number * 2),
  );
  expect(receivedNumbers).toEqual(numbers);
});

test('a call that fails with storage_failed is retransmitted', async () => {
  let isDiskFull = true;
  const { worker } = await connectLinks((number) => {
    if (!isDiskFull) return number;
    isDiskFull = false;
    throw new MagentaError('storage_failed', 'The disk is full.');
  });
  expect(await worker.call('add', 1)).toBe(1);
});

test('a handler error, invalid input or an unknown call name rejects the call', async () => {
  const { worker } = await connectLinks(() => {
    throw new MagentaError('conflict', 'Too small.');
  });
  await expect(worker.call('add', -1)).rejects.toMatchObject({ code: 'conflict', message: 'Too small.' });
  await expect(worker.call('add', 'one')).rejects.toMatchObject({ code: 'bad_request' });
  await expect(worker.call('subtract', 1)).rejects.toMatchObject({ code: 'forbidden' });
});

test('a failed call runs again when it is retried with the same id, but not when it is retransmitted', async () => {
  let runCount = 0;
  const { worker, cut: terminateSockets } = await connectLinks((number) => {
    if (++runCount > 1) return number;
    terminateSockets();
    throw new MagentaError('conflict', 'The first run fails.');
  });
  await expect(worker.call('add', 1, 'fixed-id')).rejects.toMatchObject({ code: 'conflict' });
  expect(runCount).toBe(1);
  expect([await worker.call('add', 1, 'fixed-id'), await worker.call('add', 1, 'fixed-id')]).toEqual([1, 1]);
  expect(runCount).toBe(2);
});
