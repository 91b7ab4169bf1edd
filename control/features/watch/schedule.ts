// The source for a cron schedule. `target` is its five fields or its @name, then its time zone, then its note.
import { CronTime } from 'cron';
import { watchLimits } from '../../../protocol/api/watches.ts';
import { getErrorMessage, MagentaError } from '../../../protocol/errors.ts';
import { formatIsoTime, hour, minute } from '../../clock.ts';
import type { WatchSource } from './source.ts';

const formatHint = 'Write five fields, a time zone and a note, such as "0 9 * * mon-fri Europe/Berlin Stand-up".';
const createScheduleError = (reason: string) => new MagentaError('bad_request', `${reason} ${formatHint}`);

const timeZonePattern =
  /^(utc|gmt|(africa|america|antarctica|arctic|asia|atlantic|australia|canada|etc|europe|indian|pacific|us)\/\S+)$/i;
const weekdayPattern =
  /^(\*(\/\d+)?|\?|([0-7]|sun|mon|tue|wed|thu|fri|sat)([-,]([0-7]|sun|mon|tue|wed|thu|fri|sat))+)$/i;

function splitCronLine(line: string): { cron: string; rest: string[] } {
  const words = line.split(' ');
  const fieldCount = line.startsWith('@') ? 1 : 5;
  return { cron: words.slice(0, fieldCount).join(' ').toLowerCase(), rest: words.slice(fieldCount) };
}

function getNextFiringTime(cron: string, zone: string, time: number): number {
  const cronTime = new CronTime(cron, zone);
  // In an hour that repeats at the end of DST, the library may return a time in its first occurrence, before `time`.
  for (let from = time; ; from += minute) {
    const next = cronTime.getNextDateFrom(new Date(from), zone).toMillis();
    if (next > time) return next;
  }
}

/** 25 hours of firings contain every interval that the minute and hour fields can produce. */
function isTooFrequent(cron: string, now: number): boolean {
  const first = getNextFiringTime(cron, 'UTC', now);
  for (let time = first; time < first + 25 * hour;) {
    const next = getNextFiringTime(cron, 'UTC', time);
    if (next - time < watchLimits.scheduleMinutes * minute) return true;
    time = next;
  }
  return false;
}

function normalizeTimeZone(zone: string): string {
  try {
    const canonical = new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone;
    // The runtime's canonical name may be an obsolete one, such as Asia/Calcutta, so only its case is adopted.
    return canonical.toLowerCase() === zone.toLowerCase() ? canonical : zone;
  } catch {
    throw createScheduleError(`"${zone}" is not a time zone.`);
  }
}

export const isScheduleLike = (line: string): boolean => /^(@[a-z]+( |$)|(CRON_)?TZ=|[\d*][\d*,/-]* )/i.test(line);

/** Returns the canonical target for `line`, whose words are separated by single spaces. */
export function parseScheduleTarget(line: string, fallbackZone: string, now: number): string {
  const prefix = /^(?:CRON_)?TZ=(\S+) /i.exec(line);
  const { cron, rest } = splitCronLine(line.slice(prefix?.[0].length));
  const [sixthWord = ''] = rest;
  if (
    !cron.startsWith('@') &&
    (weekdayPattern.test(sixthWord) || /^([0-7]|sun|mon|tue|wed|thu|fri|sat)$/i.test(rest.join(' ')))
  )
    throw createScheduleError('That has six fields, and a schedule has none for seconds.');
  const explicitZone = timeZonePattern.test(sixthWord) ? rest.shift() : undefined;
  const zone = normalizeTimeZone(explicitZone ?? prefix?.[1] ?? fallbackZone);
  const { error } = CronTime.validateCronExpression(cron);
  if (error) throw createScheduleError(`That is not a cron line (${getErrorMessage(error)}).`);

  let tooFrequent: boolean;
  try {
    tooFrequent = isTooFrequent(cron, now);
  } catch {
    throw createScheduleError('That date never comes.');
  }
  if (tooFrequent)
    throw new MagentaError(
      'bad_request',
      `A schedule's times must be at least ${watchLimits.scheduleMinutes} minutes apart.`,
    );
  return [cron, zone, ...rest].join(' ').replace(`${zone} # `, `${zone} `);
}

export const scheduleSource: WatchSource<{ due: number; readAt: number }> = {
  async read({ target }, { now }) {
    const { cron, rest } = splitCronLine(target);
    const readAt = now();
    return { due: getNextFiringTime(cron, rest[0] ?? 'UTC', readAt), readAt };
  },
  formatStatus: () => 'scheduled',
  describeChange(target, { due }, { readAt }) {
    if (readAt < due) return undefined;
    const lateSuffix =
      readAt - due > 5 * minute ? ` (late: due ${formatIsoTime(due).slice(0, 16).replace('T', ' ')} UTC)` : '';
    return `Scheduled${lateSuffix}: ${splitCronLine(target).rest.slice(1).join(' ') || target}`;
  },
  getNextCheckTime: (_, { due }) => due,
  buildUrl: () => undefined,
};
