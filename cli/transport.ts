import type { Transport } from '../protocol/client/request.ts';

/**
 * Avoids `fetch`, which takes longer to load than a short command runs, and has a 5-minute timeout that closing a busy
 * thread can exceed. An ES import of node:http would load `fetch` too.
 */
export const nodeHttpTransport: Transport = async (url, { method, headers, body }) => {
  const { request } =
    url.protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
  const content = body instanceof Blob ? Buffer.from(await body.arrayBuffer()) : body;
  return new Promise((resolve, reject) => {
    const clientRequest = request(url, { method, headers }, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        text += chunk;
      });
      response
        .on('error', reject)
        .on('end', () =>
          resolve({ status: response.statusCode ?? 0, retryAfter: response.headers['retry-after'], text }),
        );
    });
    if (content !== undefined) clientRequest.setHeader('content-length', Buffer.byteLength(content));
    clientRequest.on('error', reject).end(content);
  });
};
