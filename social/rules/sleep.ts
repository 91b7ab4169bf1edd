// The agent's daily sleep interval, in the configured time zone.
import type { SocialConfig } from '../../protocol/config/social.ts';
import { minute } from '../time.ts';

type SleepSettings = Pick<SocialConfig, 'timeZone' | 'sleep'>;

const minutesPerDay = 24 * 60;
/** UTC offsets change only at a multiple of 15 minutes, so steps of this size cannot skip the end of the interval. */
const quarterHour = 15 * minute;

const formatsByTimeZone = new Map<string, Intl.DateTimeFormat>();

/** Formats `time` like "2030-01-31 18:05". */
export function formatLocalTime(time: number, timeZone: string): string {
  const format =
    formatsByTimeZone.get(timeZone) ??
    new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  formatsByTimeZone.set(timeZone, format);
  return format.format(time);
}

function parseMinuteOfDay(timeOfDay: string): number {
  const [hours = 0, minutes = 0] = timeOfDay.split(':').map(Number);
  return hours * 60 + minutes;
}

const getLocalMinuteOfDay = (time: number, timeZone: string): number =>
  parseMinuteOfDay(formatLocalTime(time, timeZone).slice(-5));

/** Counts wall-clock minutes. Returns 0 if `time` is outside the sleep interval. */
function getRemainingSleepMinutes({ timeZone, sleep }: SleepSettings, time: number): number {
  const countMinutesToSleepEnd = (from: number) => (parseMinuteOfDay(sleep.to) - from + minutesPerDay) % minutesPerDay;
  const remainingMinutes = countMinutesToSleepEnd(getLocalMinuteOfDay(time, timeZone));
  return remainingMinutes <= countMinutesToSleepEnd(parseMinuteOfDay(sleep.from)) ? remainingMinutes : 0;
}

/** Returns the earliest time, at or after `time`, that is outside the sleep interval. */
export function getNextAwakeTime(settings: SleepSettings, time: number): number {
  const remainingMinutes = getRemainingSleepMinutes(settings, time);
  if (remainingMinutes === 0) return time;
  const sleepEnd = time - (time % minute) + remainingMinutes * minute;
  const hasOffsetChange = getLocalMinuteOfDay(sleepEnd, settings.timeZone) !== parseMinuteOfDay(settings.sleep.to);
  return hasOffsetChange
    ? getNextAwakeTime(settings, Math.min(sleepEnd, time - (time % quarterHour) + quarterHour))
    : sleepEnd;
}
