import * as causes from '../../protocol/causes.ts';
import type { Cause } from '../../protocol/events.ts';

/** Whether no user requested `turn`. The page shows no activity indicator for such a turn. */
export const isUnaskedTurn = (turn: { cause: Cause } | undefined): boolean =>
  turn !== undefined && causes.isUnasked(turn.cause);
