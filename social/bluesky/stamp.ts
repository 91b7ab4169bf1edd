import { randomInt } from 'node:crypto';
import { formatIsoTime } from '../time.ts';
import type { BlueskyWrite, IdempotencyStamp } from './types.ts';

/** Formats a TID: `microseconds`, then the 10 bits of `clockId`, in sortable base 32. */
function formatRecordKey(microseconds: number, clockId: number): string {
  const digits = ((BigInt(microseconds) << 10n) | BigInt(clockId)).toString(32).padStart(13, '0');
  return digits.replace(/./g, (digit) => '234567abcdefghijklmnopqrstuvwxyz'.charAt(Number.parseInt(digit, 32)));
}

export function createStamp(write: BlueskyWrite, now: number): IdempotencyStamp {
  const length = write.type === 'thread' ? write.texts.length : write.type === 'mute' ? 0 : 1;
  const [firstTimestamp, clockId] = [Math.floor(now) * 1000 + randomInt(1000), randomInt(1024)];
  return {
    rkeys: Array.from({ length }, (_, index) => formatRecordKey(firstTimestamp + index, clockId)),
    createdAt: formatIsoTime(now),
  };
}
