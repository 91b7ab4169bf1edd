import { text as readAll } from 'node:stream/consumers';
import type { SettingLayer, SettingScope } from '../../protocol/api/agents.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { truncateText } from '../../protocol/limits.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { formatEventLine } from '../event-lines.ts';
import { formatLocalTime, printJson, printLine, printList, stripControlCharacters } from '../terminal.ts';

type Options = ConnectionOptions & { json?: boolean };

function formatSource({ from, agent, mood, by, until }: SettingLayer): string {
  if (from !== 'setting') return from === 'config' ? 'magenta.yaml' : 'default';
  const scope = [agent && `for ${agent}`, mood ? `in ${mood}` : 'everywhere'].filter(Boolean).join(' ');
  return `set by ${by} ${scope}${until ? `, until ${formatLocalTime(until)}` : ''}`;
}

export async function listSettings(options: Options & SettingScope): Promise<void> {
  const { settings } = await withClient(options, (client) =>
    client.settings({ agent: options.agent, mood: options.mood }),
  );
  printList(
    settings,
    options.json,
    ({ name, layers }) => {
      const layer = layers.at(-1);
      return [name, truncateText(`${layer?.value ?? ''}`.replace(/\s+/g, ' '), 40), layer ? formatSource(layer) : ''];
    },
    '',
  );
}

export async function changeSetting(
  inputName: string,
  inputValue: string | null,
  options: Options & SettingScope & { minutes?: number },
): Promise<void> {
  const value = inputValue === '-' ? await readAll(process.stdin) : inputValue;
  const { agent, mood, minutes } = options;
  await withClient(options, async (client) => {
    const names = (await client.settings()).settings.map(({ name }) => name);
    const name = names.find((candidate) => candidate.toLowerCase() === inputName.replace(/[-_]/g, '').toLowerCase());
    if (!name)
      throw new MagentaError('bad_request', `There is no setting "${inputName}". There are ${names.join(', ')}.`);
    await client.changeSetting({ name, value, agent, mood, minutes });
    printLine(`${name} is ${value === null ? 'removed' : 'set'}. That holds from the next turn.`);
  });
}

export async function listSettingHistory(options: Options): Promise<void> {
  const { events } = await withClient(options, (client) => client.settingHistory());
  printList(
    events,
    options.json,
    (event) => [event.mood || '(everywhere)', formatEventLine(event, false) ?? ''],
    'No setting has been changed.',
  );
}

export async function showUsage(options: Options & { days: number }): Promise<void> {
  const spending = await withClient(options, (client) => client.spending(options.days));
  if (options.json) return printJson(spending);
  const groups = [...Map.groupBy(spending.rows, ({ agent, mood, cause }) => [agent, mood, cause].join(' '))];
  printList(
    groups.sort(([a], [b]) => a.localeCompare(b)),
    false,
    ([key, rows]) => {
      const sumField = (field: 'turns' | 'costUsd' | 'unknown') => rows.reduce((total, row) => total + row[field], 0);
      return [
        ...key.split(' '),
        `turns: ${sumField('turns')}`,
        `$${sumField('costUsd').toFixed(2)}`,
        sumField('unknown') ? `and ${sumField('unknown')} of unknown cost` : '',
      ];
    },
    'No turn has been taken.',
  );
  printLine();
  for (const { agent, is, spentUsd, capUsd } of spending.budgets)
    printLine(`${agent}, ${is}, last 24 hours: $${spentUsd.toFixed(2)} of $${capUsd}`);
}

export async function approveToolRequest(id: string, options: ConnectionOptions): Promise<void> {
  await withClient(options, (client) => client.approve(id.replace(/^.*#m-/, '')));
  printLine('Approved.');
}

export async function showSummary(slug: string, options: Options): Promise<void> {
  const response = await withClient(options, (client) => client.catchUp(slug));
  if (options.json) return printJson(response);
  printLine(
    response.summary
      ? `${stripControlCharacters(response.summary.text)}\n\nMessages since: ${response.since}`
      : 'This Mood has no summary yet. It gets one as it grows long.',
  );
}

export async function listEras(options: Options): Promise<void> {
  const { eras } = await withClient(options, (client) => client.eras());
  printList(
    eras,
    options.json,
    ({ name, from }) => [formatLocalTime(from), name],
    'No era has been named. `magenta era name <name>` starts one.',
  );
}

export async function nameEra(name: string[], options: ConnectionOptions & { from?: string }): Promise<void> {
  const era = await withClient(options, (client) => client.nameEra(name.join(' '), options.from));
  printLine(stripControlCharacters(`"${era.name}" starts at ${formatLocalTime(era.from)}.`));
}
