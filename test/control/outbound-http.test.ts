import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { isPublicAddress, sendOutboundRequest } from '../../control/outbound-http.ts';

test('outbound requests reach only public addresses, unless allowPrivate is set', async () => {
  const addresses = {
    '93.184.216.34': true,
    '2606:4700::1': true,
    '10.0.0.1': false,
    '100.64.0.1': false,
    '169.254.0.1': false,
    '::1': false,
    '::ffff:127.0.0.1': false,
    'fd00::1': false,
  };
  expect(Object.keys(addresses).map(isPublicAddress)).toEqual(Object.values(addresses));

  const server = createServer((_, response) => response.writeHead(302, { location: '/elsewhere' }).end('reached'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  for (const host of ['127.0.0.1', 'localhost', '0x7f.1', '[::ffff:7f00:1]']) {
    await expect(sendOutboundRequest(`http://${host}:${port}/`), host).rejects.toMatchObject({ code: 'forbidden' });
  }
  expect(await sendOutboundRequest(`http://127.0.0.1:${port}/`, { allowPrivate: true })).toMatchObject({
    status: 302,
    text: 'reached',
  });
});
