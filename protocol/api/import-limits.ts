// The limits of an import: the size of a batch, and the length to which each entry is truncated.
import { limits, truncateText } from '../limits.ts';

export const importLimits = {
  /** Bounds the time for which a batch delays a post. */
  batchEntries: 500,
  batchCharacters: 200_000,
  batchBytes: 4 * 1024 * 1024,
  lineBytes: 64 * 1024 * 1024,
  /** Applies only to people who are not trusted. */
  batchesPerMinute: 120,
} as const;

export const getMaxTextLength = (kind: string): number =>
  kind === 'tool_result' ? limits.toolResultCharacters : limits.agentTextCharacters;

const maxInputCharacters = 100_000;
/** The input fields that summarize a tool call, in order of preference. */
const summaryFields = ['command', 'pattern', 'query', 'file_path', 'url', 'description', 'mood', 'path'];

/**
 * Returns a one-line summary of the redacted `input`, and `input` with long strings truncated. If its JSON still
 * exceeds `maxInputCharacters`, the returned input is empty.
 */
export function summarizeToolInput(input: Record<string, unknown>): { text: string; input: Record<string, unknown> } {
  const summary = summaryFields.map((field) => input[field]).find((value) => typeof value === 'string');
  const json = JSON.stringify(input, (_, value) =>
    typeof value === 'string' ? truncateText(value, limits.toolResultCharacters) : value,
  );
  return { text: truncateText(summary ?? '', 2000), input: json.length > maxInputCharacters ? {} : JSON.parse(json) };
}
