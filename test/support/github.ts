// A fake GitHub on loopback, written from its REST and webhook documentation. It uses Enterprise Server's paths.
import { createHmac, hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { sendRequest } from './http.ts';

/** Serves `handler` on loopback until the test ends. */
export async function startHttpServer(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(stop);
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, stop };
}

/**
 * `resources` maps paths to response bodies. Repos of the owner "private" require `token`. `headers` are added to every
 * response. If `override` is set to [status, headers, message], it replaces every response.
 */
export async function startGitHub() {
  const github = { token: 'plain-words-for-github', resources: {}, requests: [], headers: {}, override: undefined };
  const server = await startHttpServer((request, response) => {
    const url = new URL(request.url, server.url);
    const path = url.pathname.replace('/api/v3', '');
    const { authorization } = request.headers;
    const sendResponse = (status, headers, body) => {
      github.requests.push({ path, status, authorization });
      response.writeHead(status, { 'content-type': 'application/json', ...github.headers, ...headers }).end(body);
    };
    const sendError = (status, headers, message) => sendResponse(status, headers, JSON.stringify({ message }));
    if (github.override) return sendError(github.override[0], github.override[1], github.override[2]);
    if (!request.headers['user-agent']) return sendError(403, {}, 'A User-Agent is required');
    if (authorization && authorization !== `Bearer ${github.token}`) return sendError(401, {}, 'Bad credentials');
    let resource = github.resources[path];
    if (!resource || (path.startsWith('/repos/private/') && !authorization)) return sendError(404, {}, 'Not Found');
    if (resource.movedTo) return sendError(301, { location: resource.movedTo }, 'Moved Permanently');

    const headers = {};
    if (resource.check_runs) {
      const pageSize = Number(url.searchParams.get('per_page') ?? 30);
      const page = Number(url.searchParams.get('page') ?? 1);
      const total_count = resource.check_runs.length;
      url.searchParams.set('page', `${page + 1}`);
      if (total_count > page * pageSize) headers.link = `<${url}>; rel="next"`;
      resource = { total_count, check_runs: resource.check_runs.slice((page - 1) * pageSize, page * pageSize) };
    }
    const body = JSON.stringify(resource);
    headers.etag = `W/"${hash('sha1', body)}"`;
    return request.headers['if-none-match'] === headers.etag
      ? sendResponse(304, headers)
      : sendResponse(200, headers, body);
  });

  return Object.assign(github, server, {
    setIssue(name, fields) {
      const path = `/repos/${name.replace('#', '/issues/')}`;
      const defaults = { title: 'Toast burns', state: 'open', state_reason: null, comments: 0 };
      github.resources[path] = { ...defaults, ...github.resources[path], ...fields };
    },
    /** `runs` maps names to conclusions, with null for one that is running. `statuses` maps contexts to states. */
    setPullRequest(name, { sha = 'a'.repeat(40), runs = {}, statuses = {}, ...fields } = {}) {
      const [repo, number] = name.split('#');
      const defaults = {
        title: 'Add a timer',
        state: 'open',
        merged: false,
        draft: false,
        comments: 0,
        review_comments: 0,
      };
      github.setIssue(name, { pull_request: { url: `${server.url}/api/v3/repos/${repo}/pulls/${number}` } });
      github.resources[`/repos/${repo}/pulls/${number}`] = { ...defaults, head: { sha }, ...fields };
      github.resources[`/repos/${repo}/commits/${sha}/check-runs`] = {
        check_runs: Object.entries(runs).map(([name, conclusion]) => ({
          name,
          conclusion,
          status: conclusion ? 'completed' : 'in_progress',
        })),
      };
      github.resources[`/repos/${repo}/commits/${sha}/status`] = {
        statuses: Object.entries(statuses).map(([context, state]) => ({ context, state })),
      };
    },
  });
}

export function deliverWebhook({ url, secret }, event, payload, { form = false } = {}) {
  const json = JSON.stringify(payload, null, 1);
  const body = form ? `${new URLSearchParams({ payload: json })}` : json;
  return sendRequest(url, 'POST', new URL(url).pathname, {
    body,
    headers: {
      'content-type': form ? 'application/x-www-form-urlencoded' : 'application/json',
      'x-github-event': event,
      ...(secret && { 'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}` }),
    },
  });
}
