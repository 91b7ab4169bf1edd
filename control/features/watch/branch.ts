// The source for a git branch. `target` is the repo's URL, followed by a space and the branch name unless it is the
// default branch. Control has no git, so refs are read as gitprotocol-http(5) and gitprotocol-v2(5) specify.
import { z } from 'zod';
import type { WatchConfig } from '../../../protocol/config/watch.ts';
import { getErrorCode, MagentaError } from '../../../protocol/errors.ts';
import { minute } from '../../clock.ts';
import { type FetchResponse, type FetchUrl, findHeader } from './fetch-url.ts';
import type { SourceClients, WatchSource } from './source.ts';

const pollIntervalMs = 2 * minute;

function parseTarget(target: string): { repo: string; name: string | undefined } {
  const [repo = '', name] = target.split(' ');
  return { repo, name };
}

/** Returns `owner/repo` if `target` is on the configured GitHub. */
export function findGitHubRepo(target: string, { github }: WatchConfig): string | undefined {
  const { origin, pathname } = new URL(parseTarget(target).repo);
  return origin === github.url ? /^\/([\w.-]+\/[\w.-]+?)(\.git)?$/.exec(pathname)?.[1] : undefined;
}

const formatPacketLine = (line: string): string =>
  `${(Buffer.byteLength(line) + 5).toString(16).padStart(4, '0')}${line}\n`;

/** Throws if `text` has no final flush packet, because a truncated list would look like a deleted branch. */
export function parsePacketLines(text: string): string[] {
  const bytes = Buffer.from(text);
  const lines: string[] = [];
  for (let offset = 0; offset < bytes.length;) {
    const length = Number(`0x${bytes.toString('latin1', offset, offset + 4)}`);
    if (length === 0 && offset + 4 === bytes.length) return lines;
    if (length > 4) lines.push(bytes.toString('utf8', offset + 4, offset + length).trimEnd());
    offset += Math.max(length, 4);
  }
  throw new MagentaError('unreachable', "The repo's list of refs is incomplete.");
}

function parseGitResponse(response: FetchResponse): string[] {
  const { status, url, text } = response;
  if (status >= 500 || status === 429)
    throw new MagentaError('unreachable', `${new URL(url).host} answered ${status}.`);
  if (status === 200 && findHeader(response, 'content-type')?.startsWith('application/x-git-upload-pack')) {
    const lines = parsePacketLines(text);
    if (!lines.some((line) => line.startsWith('ERR '))) return lines;
  }
  throw new MagentaError(
    'not_found',
    'No git repo can be read there without signing in. Check the address. An admin can add a private GitHub repo with the token.',
  );
}

async function readRefOverGit(fetchUrl: FetchUrl, repo: string, ref: string): Promise<string | null> {
  const headers = { 'git-protocol': 'version=2' };
  const advertisement = await fetchUrl(`${repo}/info/refs?service=git-upload-pack`, { headers });
  // A version 0 server advertises every ref. A version 2 server needs an `ls-refs` request, and sends only the matches.
  let lines = parseGitResponse(advertisement);
  if (lines.includes('version 2')) {
    const format = lines.filter((line) => /^object-format=\w+$/.test(line)).map(formatPacketLine);
    const response = await fetchUrl(advertisement.url.replace(/\/info\/refs\?.*$/, '/git-upload-pack'), {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/x-git-upload-pack-request' },
      body: `${formatPacketLine('command=ls-refs')}${format.join('')}0001${formatPacketLine(`ref-prefix ${ref}`)}0000`,
    });
    lines = parseGitResponse(response);
  }
  const match = lines.map((line) => line.split(/[ \0]/, 2)).find(([, name]) => name === ref);
  return match?.[0] && /^[0-9a-f]{40,64}$/.test(match[0]) ? match[0] : null;
}

const Repo = z.object({ default_branch: z.string() });
const Ref = z.object({ object: z.object({ sha: z.hex() }) });

const encodeBranchPath = (name: string): string => name.split('/').map(encodeURIComponent).join('/');

/**
 * Reads the ref from the REST API, the only place to which the token is sent. The repo is requested first, so that a
 * later 404 means that the branch is missing.
 */
async function readRefOverApi(target: string, { github, getSettings }: SourceClients): Promise<string | null> {
  const repo = findGitHubRepo(target, getSettings());
  if (!repo) throw new MagentaError('bad_request', `The token is only for repos on ${getSettings().github.url}.`);
  const { default_branch } = await github.get(`/repos/${repo}`, Repo, true);
  try {
    const path = `/repos/${repo}/git/ref/heads/${encodeBranchPath(parseTarget(target).name ?? default_branch)}`;
    return (await github.get(path, Ref, true)).object.sha;
  } catch (error) {
    if (getErrorCode(error) === 'not_found') return null;
    throw error;
  }
}

export const branchSource: WatchSource<{ commit: string | null }> = {
  async read({ target, useToken }, clients, previous) {
    const { repo, name } = parseTarget(target);
    const commit = await (useToken
      ? readRefOverApi(target, clients)
      : readRefOverGit(clients.fetchUrl, repo, name ? `refs/heads/${name}` : 'HEAD'));
    if (!commit && !previous)
      throw new MagentaError(
        'not_found',
        `${repo} has no ${name ? `branch "${name}"` : 'default branch'}. Check its name, or push it first.`,
      );
    return { commit };
  },
  formatStatus: ({ commit }) => (commit ? `at ${commit.slice(0, 7)}` : 'deleted'),
  describeChange(target, { commit: previous }, { commit: current }) {
    if (previous === current) return undefined;
    const { repo, name = 'The default branch' } = parseTarget(target);
    const branchLabel = `${name} of ${repo}`;
    if (!current) return `${branchLabel} was deleted`;
    return `${branchLabel} ${previous ? `moved from ${previous.slice(0, 7)} to` : 'is back, at'} ${current.slice(0, 7)}`;
  },
  getNextCheckTime: ({ useToken }, _, { now, github }) =>
    now() + (useToken ? github.getPollInterval(true) : pollIntervalMs),
  buildUrl(target, { watch: settings }) {
    const { repo, name } = parseTarget(target);
    const githubRepo = findGitHubRepo(target, settings);
    return githubRepo && name ? `${settings.github.url}/${githubRepo}/tree/${encodeBranchPath(name)}` : repo;
  },
};
