import type { Clock } from '../clock.ts';

/** Equal to the time for which the page shows a typing indicator. */
const typingDurationMs = 6000;

/** Tracks the Moods in which a person is typing. The wake rules postpone unasked turns there. */
export class TypingTracker {
  readonly #clock: Clock;
  readonly #endTimes = new Map<number, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  setTyping(mood: number, isTyping: boolean): void {
    if (isTyping) this.#endTimes.set(mood, this.#clock.now() + typingDurationMs);
    else this.#endTimes.delete(mood);
  }

  /** When the typing in `mood` ends or ended, or 0 if a post has followed it. */
  getEndTime(mood: number): number {
    return this.#endTimes.get(mood) ?? 0;
  }
}
