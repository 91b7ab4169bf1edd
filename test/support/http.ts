import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

/** Sends one request with exactly `headers`, including Host and Origin, which fetch does not allow. */
export async function sendRequest(url, method, path, { headers = {}, token, body } = {}) {
  const outgoing = request(url, {
    method,
    path,
    agent: false,
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...headers,
    },
  });
  outgoing.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  const [response] = await once(outgoing, 'response');
  const content = await text(response);
  const json = response.headers['content-type']?.includes('json') ? JSON.parse(content) : undefined;
  return { status: response.statusCode, headers: response.headers, content, json, code: json?.error?.code };
}
