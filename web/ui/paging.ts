/** Returns the seq to request the next page from, or undefined if `events` is shorter than `pageSize`. */
export const findNextCursor = (events: { seq: number }[], pageSize: number): number | undefined =>
  events.length === pageSize ? events.at(-1)?.seq : undefined;
