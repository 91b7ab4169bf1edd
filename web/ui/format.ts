import { truncateText } from '../../protocol/limits.ts';
import type { FileSummary } from '../../protocol/work/work.ts';

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'full' });
const dateTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const formatTime = (timestamp: string | number): string => timeFormat.format(new Date(timestamp));
export const formatDate = (timestamp: string | number): string => dateFormat.format(new Date(timestamp));
export const formatDateTime = (timestamp: string | number): string => dateTimeFormat.format(new Date(timestamp));

/** Formats as "8s", "1m 20s" or "2h 5m". Negative `milliseconds`, from clock skew, give "0s". */
export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export const formatNumber = (value: number): string => value.toLocaleString('en');

export const formatCount = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatCost(usd: number | null | undefined): string {
  if (typeof usd !== 'number') return 'unknown';
  if (usd > 0 && usd < 0.0001) return 'under $0.0001';
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export const formatGigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(bytes < 1e10 ? 1 : 0)} GB`;

/** Collapses the whitespace of `text` and truncates it to `maxLength`. */
export const formatSingleLine = (text: string, maxLength: number): string =>
  truncateText(text.replace(/\s+/g, ' ').trim(), maxLength);

export const formatPaths = ({ count, paths }: FileSummary, maxCount = 5): string =>
  paths.slice(0, maxCount).join(', ') + (count > maxCount ? `, and ${count - maxCount} more` : '');

export const formatBlockHeight = (height: number): string => `block ${formatNumber(height)}`;

export const formatDateTimeAndHeight = (timestamp: string, height: number | undefined): string =>
  formatDateTime(timestamp) + (height ? `, ${formatBlockHeight(height)}` : '');

/** The one-line preview of a message's `text`, which is empty if the message has only attachments. */
export const formatExcerpt = (text: string): string => formatSingleLine(text, 200) || 'An attachment';

/** Joins the truthy `parts` with a middle dot. */
export const joinDetails = (parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(' · ');
