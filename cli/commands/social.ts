import { createSocialClient, listSocialAgents, type SocialClient } from '../../protocol/client/social.ts';
import { MagentaError } from '../../protocol/errors.ts';
import type { Draft, DraftState, SocialStatus } from '../../protocol/social/api.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { indentText } from '../event-lines.ts';
import {
  formatBold,
  formatDim,
  formatLocalTime,
  printJson,
  printLine,
  printList,
  stripControlCharacters,
} from '../terminal.ts';

type SocialOptions = ConnectionOptions & { agent?: string; json?: boolean };

const formatTime = (time: number): string => formatLocalTime(new Date(time).toISOString());

/**
 * Sends `request` for `options.agent`, by default the only social agent. Prints the result as JSON or with
 * `printResult`.
 */
const runSocialCommand = <Result>(
  options: SocialOptions,
  request: (social: SocialClient) => Promise<Result>,
  printResult: (result: Result) => void,
) =>
  withClient(options, async (client) => {
    const [agent, ...otherAgents] = options.agent
      ? [options.agent]
      : (await listSocialAgents(client)).map(({ agent }) => agent);
    if (!agent) throw new MagentaError('not_found', 'No agent has a `social:` block in magenta.yaml.');
    if (otherAgents.length > 0)
      throw new MagentaError('bad_request', `Say which agent with --agent: ${[agent, ...otherAgents].join(', ')}.`);
    (options.json ? printJson : printResult)(await request(createSocialClient(client, agent)));
  });

function printStatus({
  agent,
  hat,
  running,
  halted,
  trouble,
  publishing,
  awaiting,
  pressures,
  cooldowns,
  moltbookLimits,
}: SocialStatus): void {
  const rows = [
    ['Agent', `${agent}, ${halted ? `halted: ${halted}` : running ? 'in a run' : 'resting'}`],
    ...(trouble ? [['Trouble', trouble.replace(/\s+/g, ' ')]] : []),
    ['Hat', hat],
    ['Publishing', publishing ? 'on' : 'off: everything needs approval'],
    ['Awaiting', `${awaiting}${awaiting > 0 ? ': see `magenta social outbox --state awaiting`' : ''}`],
    ...pressures.map(({ signal, pressure, dueAt }) => [
      'Pressure',
      `${signal} ${Math.floor(pressure * 100)}%, due ${formatTime(dueAt)}`,
    ]),
    ...cooldowns.map(({ text, platforms, until }) => [
      'Cooldown',
      `${platforms.join(' and ')} until ${formatTime(until)}: ${text}`,
    ]),
    ...moltbookLimits.map((limit) => ['Cooldown', limit]),
  ];
  printList(rows, false, (row) => row, '');
}

/** Prints each text in full, labelled and indented, so that it cannot spoof another line of the output. */
function printDraft(draft: Draft): void {
  const { id, state, platform, type, target, context, texts, intent, reasons, uris, createdAt } = draft;
  printLine(
    `${formatBold(stripControlCharacters(id))}  ${state}  ${platform} ${type}  ${formatDim(formatTime(createdAt))}`,
  );
  const printField = (label: string, text: string | undefined) => text && printLine(`  ${label}: ${indentText(text)}`);
  printField('target', target);
  printField('context', context);
  printField('intent', intent);
  for (const text of texts) printField('text', text);
  for (const reason of reasons) printField('why', reason);
  for (const uri of uris) printField('made', uri);
}

export const showStatus = (options: SocialOptions) =>
  runSocialCommand(options, (social) => social.getStatus(), printStatus);

export const setPublishing = (on: boolean, options: SocialOptions) =>
  runSocialCommand(options, (social) => social.setPublishing(on), printStatus);

export const setQuiet = (on: boolean, options: SocialOptions) =>
  runSocialCommand(options, (social) => social.setQuiet(on), printStatus);

export const resumeMoltbook = (options: SocialOptions) =>
  runSocialCommand(
    options,
    (social) => social.resumeMoltbook(),
    ({ misses }) => printLine(`It has one more try, after ${misses} misses. At ten, Moltbook suspends the account.`),
  );

export const listDrafts = ({ state, limit, ...options }: SocialOptions & { state?: DraftState; limit: number }) =>
  runSocialCommand(
    options,
    (social) => social.listDrafts({ state, limit }),
    (drafts) => (drafts.length > 0 ? drafts.forEach(printDraft) : printLine('No drafts.')),
  );

export const approveDraft = (id: string, options: SocialOptions) =>
  runSocialCommand(options, (social) => social.approveDraft(id), printDraft);

export const rejectDraft = (id: string, reason: string[], options: SocialOptions) =>
  runSocialCommand(options, (social) => social.rejectDraft(id, reason.join(' ')), printDraft);

export const listPostmortems = ({ limit, ...options }: SocialOptions & { limit: number }) =>
  runSocialCommand(
    options,
    (social) => social.listPostmortems({ limit }),
    (postmortems) =>
      printList(
        postmortems,
        false,
        ({ at, platform, action, outcome, reason, uris, target }) => [
          formatTime(at),
          `${platform} ${action}`,
          outcome,
          (reason ?? uris[0] ?? target ?? '').replace(/\s+/g, ' '),
        ],
        'Nothing was committed yet.',
      ),
  );
