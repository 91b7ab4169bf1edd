import { getErrorCode, getErrorMessage } from '../../protocol/errors.ts';
import type { PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { updateRun } from '../runs.ts';
import { RefusalError, type ToolContext } from '../tool.ts';

/**
 * Runs `change` in a transaction, and marks the run as `acted` unless the result has the key `unchanged`. Converts a
 * `too_large` error to a `RefusalError`, so that a full block or archive does not count as a tool error.
 */
export function writeMemory<Result extends object>(
  { write, run }: ToolContext,
  change: (tx: PluginTransaction) => Result,
): Promise<Result> {
  return write((tx) => {
    const result = change(tx);
    if (!('unchanged' in result)) updateRun(tx, run, { acted: true });
    return result;
  }).catch((error) => {
    throw getErrorCode(error) === 'too_large' ? new RefusalError(getErrorMessage(error)) : error;
  });
}
