// Stores deploy logs as wiki pages. The bot's password is never sent to a client.

import { z } from 'zod';
import type { ScrubbedDeployLogs } from '../../../protocol/api/archive.ts';
import type { DeployLog, DeployLogResult } from '../../../protocol/api/wiki-extension.ts';
import { type ApiParameters, type MediaWiki, WikiApiError } from '../../../protocol/client/mediawiki.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import type { Context } from '../../context.ts';
import type { TextTransform } from '../../record/secret-fingerprints.ts';
import { createWikiSession } from './api-client.ts';

const EditResponse = z.object({ edit: z.object({ result: z.string() }) });
const DeleteResponse = z.object({ delete: z.object({}) });
const Continuation = z.record(z.string(), z.string()).optional();
const ResolvedTitle = z.object({
  query: z.object({ pages: z.tuple([z.object({ ns: z.number(), title: z.string() })]) }),
});
const PageList = z.object({
  continue: Continuation,
  query: z.object({ allpages: z.array(z.object({ title: z.string() })) }),
});
const Revision = z.object({ slots: z.object({ main: z.object({ content: z.string().optional() }) }) });
const RevisionList = z.object({
  continue: Continuation,
  query: z.object({ pages: z.tuple([z.object({ revisions: z.array(Revision).default([]) })]) }),
});

/** Matches the titles that `saveDeployLog` creates, so that no other subpage is changed. */
const logTitleSuffix = /\/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [0-9a-f]{8}$/;

/**
 * The content of <pre> is not parsed as wikitext. Only < could close it, but bots and filters also read the source, so
 * all markup is escaped.
 */
const formatPreBlock = (text: string): string =>
  `<pre>\n${text.replace(/[&<[\]{}~]/g, (character) => `&#${character.charCodeAt(0)};`).trimEnd()}\n</pre>`;

const decodeEntities = (source: string): string =>
  source.replace(/&#(\d{2,3});/g, (_, code) => String.fromCharCode(Number(code)));

async function savePage(session: MediaWiki, title: string, text: string, options: ApiParameters): Promise<void> {
  const token = await session.token('csrf');
  const { edit } = await session.post(
    { action: 'edit', title, text, bot: 1, assert: 'user', ...options, token },
    EditResponse,
  );
  if (edit.result !== 'Success')
    throw new MagentaError(
      'unreachable',
      `The wiki did not save "${title}" (result: ${edit.result}). If it has a CAPTCHA, exempt the bot from it.`,
    );
}

/** Creates one page under `wiki.deployLogs`. Idempotent for the same `deploy`. */
export async function saveDeployLog(context: Context, person: string, deploy: DeployLog): Promise<DeployLogResult> {
  const { wiki, public: isPublic } = context.config();
  if (!wiki?.bot) return { page: null, reason: 'no_bot' };
  if (!isPublic && !wiki.extension?.showPrivate) return { page: null, reason: 'private' };
  const { id, command, machine, outcome, log } = deploy;
  const startTime = deploy.startedAt.slice(0, 19).replace('T', ' ');
  const page = `${wiki.deployLogs}/${startTime} ${id}`;
  const header = `Command: ${command}\nBy:      ${person}, on ${machine}\nStarted: ${startTime} UTC\nOutcome: ${outcome}`;

  const session = createWikiSession(context);
  await session.logIn(wiki.bot);
  const parts = [header, log.trim() ? log : '(no output)'].map((part) =>
    formatPreBlock(context.record.redactor.redactText(part)),
  );
  try {
    await savePage(session, page, ['__NOINDEX__', ...parts].join('\n'), {
      summary: 'Keep the log of a deploy',
      createonly: 1,
    });
  } catch (error) {
    if (!(error instanceof WikiApiError && error.reason === 'articleexists')) throw error;
  }
  return { page };
}

async function* listLogTitles(session: MediaWiki, parentTitle: string): AsyncGenerator<string> {
  // `allpages` takes the namespace as a number, and the prefix without the namespace's name.
  const { query } = await session.post({ action: 'query', titles: [parentTitle] }, ResolvedTitle);
  const [{ ns, title }] = query.pages;
  const apprefix = `${ns === 0 ? title : title.slice(title.indexOf(':') + 1)}/`;
  for (let continuation: ApiParameters | undefined = {}; continuation;) {
    const request: ApiParameters = {
      action: 'query',
      list: 'allpages',
      apnamespace: ns,
      apprefix,
      aplimit: 'max',
      ...continuation,
    };
    const response = await session.get(request, PageList);
    for (const page of response.query.allpages) if (logTitleSuffix.test(page.title)) yield page.title;
    continuation = response.continue;
  }
}

/** The source of each revision that is not hidden, newest first. */
async function* readRevisions(session: MediaWiki, title: string): AsyncGenerator<string> {
  for (let continuation: ApiParameters | undefined = {}; continuation;) {
    const request: ApiParameters = {
      action: 'query',
      titles: [title],
      prop: 'revisions',
      rvprop: 'content',
      rvslots: 'main',
      rvlimit: 2,
      ...continuation,
    };
    const response = await session.get(request, RevisionList);
    for (const { slots } of response.query.pages[0].revisions) if (slots.main.content) yield slots.main.content;
    continuation = response.continue;
  }
}

/** Returns `source` itself if none of its `<pre>` blocks has the secret. */
const redactSource = (source: string, redactText: TextTransform): string =>
  source.replace(/<pre>\n([^<]*)\n<\/pre>/g, (block, content: string) => {
    const text = decodeEntities(content);
    const output = redactText(text);
    return output === text ? block : formatPreBlock(output);
  });

/**
 * Removes a secret from the log pages. An edit leaves the previous revision readable, so each page that has the secret
 * is then deleted and created again. If the bot may not delete it, its title is in `inHistory`.
 */
export async function scrubDeployLogs(context: Context, redactText: TextTransform): Promise<ScrubbedDeployLogs> {
  const { wiki } = context.config();
  const result: ScrubbedDeployLogs = { pages: [], inHistory: [] };
  if (!wiki?.bot) return result;
  const summary = 'Redact a secret';
  try {
    const session = createWikiSession(context);
    await session.logIn(wiki.bot);
    for await (const title of listLogTitles(session, wiki.deployLogs)) {
      const revisions = await Array.fromAsync(readRevisions(session, title));
      if (revisions.every((source) => redactSource(source, redactText) === source)) continue;
      const text = redactSource(revisions[0] ?? '', redactText);
      await savePage(session, title, text, { summary, nocreate: 1 });
      result.pages.push(title);
      try {
        await session.post(
          { action: 'delete', title, reason: summary, token: await session.token('csrf') },
          DeleteResponse,
        );
      } catch (error) {
        if (!(error instanceof WikiApiError)) throw error;
        result.inHistory.push(title);
        continue;
      }
      await savePage(session, title, text, { summary });
    }
  } catch (error) {
    if (!(error instanceof MagentaError)) throw error;
    result.error = error.message;
  }
  return result;
}
