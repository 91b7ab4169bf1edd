// Parses a person's input into a source and a canonical target.

import type { WatchSourceName } from '../../../protocol/api/watches.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { isValidWikiTitle, normalizeWikiTitle, parseWikiUrl } from '../../../protocol/wiki/titles.ts';
import { isScheduleLike, parseScheduleTarget } from './schedule.ts';

export interface ParsedTarget {
  /** A number on GitHub is parsed as `issue`. Only a request to GitHub can show that it is a pull request. */
  source: Exclude<WatchSourceName, 'pull'>;
  target: string;
}

interface ParseOptions {
  /** The origin of GitHub's web pages. */
  github: string;
  /** The base URL of the wiki's articles, if its API is configured. */
  articles?: string;
  timeZone: string;
  now: number;
}

const createUnsupportedError = () =>
  new MagentaError(
    'bad_request',
    'That cannot be watched. Give a GitHub URL, owner/repo#12, a repo URL and a branch, a [[wiki page]], any other URL, or a cron line.',
  );

function buildBranchTarget(repo: string, name: string | undefined): ParsedTarget {
  const shortName = name?.replace(/^refs\/heads\//, '');
  if (shortName !== undefined && /^$|[\s\p{Cc}~^:?*[\\]|\.\.|(^|\/)\./u.test(shortName))
    throw new MagentaError('bad_request', "That is not a branch's name. Give one such as main or release/2.0.");
  return { source: 'branch', target: shortName ? `${repo} ${shortName}` : repo };
}

function decodeComponent(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw createUnsupportedError();
  }
}

function parseUrl(address: string, github: string): URL {
  const sshMatch = /^(?:ssh:\/\/)?git@([^:/]+)(?::\d+\/|[:/])(.+?)(?:\.git)?$/.exec(address);
  let absoluteUrl = address;
  if (sshMatch) absoluteUrl = `https://${sshMatch[1]}/${sshMatch[2]}.git`;
  else if (/^[\w-]+\/[\w.-]+(#.+)?$/.test(address)) absoluteUrl = `${github}/${address}`;
  else if (/^[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)/.test(address)) absoluteUrl = `https://${address}`;
  const url = URL.parse(absoluteUrl);
  if (!url || !/^https?:$/.test(url.protocol)) throw createUnsupportedError();
  if (url.username || url.password)
    throw new MagentaError(
      'bad_request',
      'Everyone who reads the Mood sees this address. Take the name and password out.',
    );
  if (url.hostname === 'www.github.com') url.hostname = 'github.com';
  if (url.hostname === 'github.com') url.protocol = 'https:';
  return url;
}

function parseGitHubUrl({ origin, pathname, hash }: URL, name: string | undefined): ParsedTarget | undefined {
  const [, repo, rest = ''] = /^\/([\w-]+\/[\w.-]+?)(?:\.git)?(\/.*?)??\/?$/.exec(pathname) ?? [];
  if (!repo) return undefined;
  const number =
    /^\/(?:issues|pulls?)\/0*(\d+)(\/|$)/.exec(rest)?.[1] ?? (rest ? undefined : /^#0*(\d+)$/.exec(hash)?.[1]);
  if (number) {
    if (name) throw createUnsupportedError();
    return { source: 'issue', target: `${repo}#${number}` };
  }
  const branchInPath = /^\/(?:tree|commits)\/(.+)/.exec(rest)?.[1];
  if (branchInPath) return buildBranchTarget(`${origin}/${repo}`, decodeComponent(branchInPath));
  // On a repo's front page, a fragment that starts with `readme` is an anchor, not a branch.
  const branchInHash = /^#(?!readme)(.+)/.exec(hash)?.[1];
  if (!rest) return buildBranchTarget(`${origin}/${repo}`, name ?? (branchInHash && decodeComponent(branchInHash)));
  throw new MagentaError(
    'bad_request',
    'On GitHub, an issue, a pull request or a branch can be watched. Give the address of one of those.',
  );
}

export function parseWatchTarget(input: string, { github, articles, timeZone, now }: ParseOptions): ParsedTarget {
  const line = input
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/^[<`"'](.*)[>`"']$/, '$1')
    .trim();
  const linkedTitle = normalizeWikiTitle(/^\[\[([^|]*)(\|.*)?\]\]$/.exec(line)?.[1] ?? '');
  if (isValidWikiTitle(linkedTitle)) return { source: 'wiki', target: `[[${linkedTitle}]]` };
  if (isScheduleLike(line)) return { source: 'schedule', target: parseScheduleTarget(line, timeZone, now) };

  const [address = '', name, ...extra] = line.replace(/^(\S+) (#\d+)$/, '$1$2').split(' ');
  if (extra.length > 0) throw createUnsupportedError();
  const url = parseUrl(address, github);
  const githubTarget = url.origin === github && parseGitHubUrl(url, name);
  if (githubTarget) return githubTarget;
  const page = articles && !name && parseWikiUrl(articles, url.href);
  if (page) return { source: 'wiki', target: `[[${page}]]` };

  const repo = url.origin + url.pathname.replace(/\/$/, '');
  if (name || repo.endsWith('.git'))
    return buildBranchTarget(repo, name ?? (url.hash ? decodeComponent(url.hash.slice(1)) : undefined));
  // The URL forms of a branch page on GitLab, and on Forgejo and Gitea.
  const [, repoUrl, branchInPath] = /^(.+?)\/(?:-\/tree|src\/branch)\/(.+)$/.exec(repo) ?? [];
  if (repoUrl && branchInPath) return buildBranchTarget(`${repoUrl}.git`, decodeComponent(branchInPath));
  url.hash = '';
  return { source: 'health', target: url.href };
}
