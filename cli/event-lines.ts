import type { Event } from '../protocol/events.ts';
import { truncateText } from '../protocol/limits.ts';
import { describeSystemEvent } from '../protocol/text/system-events.ts';
import { formatByline } from '../protocol/wiki/accounts.ts';
import { formatBold, formatDim, formatLocalTime, stripControlCharacters } from './terminal.ts';

/** Continuation lines are indented, so that a post cannot spoof another. */
export const indentText = (text: string): string => stripControlCharacters(text).replaceAll('\n', '\n    ');

export const formatHeading = (author: string, at: string, height?: number): string =>
  `${formatDim(formatLocalTime(at) + (height ? ` block ${height}` : ''))} ${formatBold(stripControlCharacters(author))}: `;

/** Formats `event` for a terminal, or returns undefined if it is hidden. `steps` includes thoughts and tool calls. */
export function formatEventLine(event: Event, steps: boolean): string | undefined {
  const { author, at, text } = event;
  const formatSystemLine = (content: string) => formatDim(`${formatLocalTime(at)} · ${indentText(content)}`);
  const formatStep = (content: string) => (steps ? formatSystemLine(truncateText(content, 2000)) : undefined);
  switch (event.kind) {
    case 'message':
      return (
        formatHeading(formatByline(event), at, event.height) +
        (event.erased
          ? formatDim('(deleted)')
          : indentText([text, ...(event.attachments ?? []).map(({ hash }) => `/media/${hash}`)].join('\n').trim()))
      );
    case 'thought':
      return formatStep(`${author} thinks: ${text}`);
    case 'tool_call':
      return formatStep(`${author} uses ${event.tool}: ${text}`);
    case 'tool_result':
      return formatStep(`${event.error ? 'error' : 'result'}: ${text}`);
    case 'silence':
      return formatSystemLine(`${author} stays silent: ${text}`);
    case 'turn_started':
      return event.posts.length > 0
        ? formatSystemLine(`${author} is ${event.tier === 'full' ? 'working' : 'looking'}`)
        : undefined;
    case 'turn_ended':
      return text ? formatSystemLine(`${author}${event.outcome === 'failure' ? ' failed' : ''}: ${text}`) : undefined;
    case 'hold':
      return formatSystemLine(
        `${author} is held: ${text}${event.until ? `, until ${formatLocalTime(event.until)}` : ''}`,
      );
    case 'notice':
    case 'operation_started':
    case 'operation_failed':
    case 'thread_closed':
    case 'thread_reopened':
    case 'repos_changed':
    case 'worktree_made':
    case 'worktree_removed':
    case 'chain_stopped':
    case 'watch_changed':
    case 'preview_ready':
    case 'preview_ended':
    case 'branch_pushed':
    case 'mood_archived':
    case 'mood_renamed':
    case 'thread_opened':
    case 'preview_started':
    case 'watch_added': {
      const description = describeSystemEvent(event);
      return description.text ? formatSystemLine(description.text + (description.subject ?? '')) : undefined;
    }
    case 'turn_resumed':
      return text ? formatSystemLine(text) : undefined;
    case 'mood_created':
      return formatSystemLine(`${author} created "${text}"`);
    case 'edit':
      return event.erased ? undefined : formatSystemLine(`${author} edited a post: ${text}`);
    case 'tools_requested':
      return formatSystemLine(`${author} asks for its full tools: ${text}\nTo allow it: magenta approve ${event.id}`);
    case 'card':
      return formatSystemLine(
        `${author} asks for approval: ${text}\nTo give it: magenta ${event.plugin} approve ${event.subject}`,
      );
    case 'card_settled':
      return formatSystemLine(`${author}: the request is ${event.verdict}`);
    case 'tools_approved':
      return formatSystemLine(`${author} allowed ${event.agent} its full tools`);
    case 'setting_changed':
      return formatSystemLine(
        `${author} ${event.value === null ? 'removed' : 'set'} ${event.name}${event.agent ? ` for ${event.agent}` : ''}${event.value === null ? '' : ` to ${text || event.value}`}`,
      );
    case 'summary':
    case 'summary_requested':
    case 'az5':
    case 'ban':
    case 'kick':
    case 'redaction':
    case 'era_named':
    case 'watch_removed':
    case 'reaction':
    case 'turn_spent':
    case 'hold_lifted':
    case 'session_dropped':
    case 'thread_moved':
    case 'errand':
    case 'stop_requested':
    case 'heap_started':
    case 'erasure':
      return undefined;
  }
}
