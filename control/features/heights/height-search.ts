// Finds the height of a time: the number of the last block whose timestamp is not after it. Times are in seconds.
import { MagentaError } from '../../../protocol/errors.ts';

export interface Block {
  number: number;
  time: number;
}

/** From the time `since`, blocks fall on slots of length `seconds`, with at most one block in a slot. */
export interface SlotSchedule {
  seconds: number;
  since: number;
}

/** Yields each block as it arrives. `time` is undefined for a block that the node has pruned. */
export type FetchBlocks = (numbers: number[]) => AsyncIterable<{ number: number; time?: number }>;

/** A time, the nearest known blocks before and after it, and the range of its possible heights. */
interface Bracket {
  time: number;
  below: Block | undefined;
  above: Block;
  minHeight: number;
  maxHeight: number;
}

const defaultBlockSeconds = 12;
const maxKnownBlocks = 5000;
/** After this many rounds, every second round also bisects, which bounds the number of rounds logarithmically. */
const interpolationRounds = 6;
/** More probes in a round mean more calls but fewer HTTP requests. */
const probesPerMissedSlot = 4;
const probesPerUnslottedGap = 16;

/** Caches the known blocks of one chain. Estimates only select probes: a height is returned once blocks prove it. */
export class BlockSearch {
  /** Sorted by number. */
  #knownBlocks: Block[] = [];
  #slots: SlotSchedule | undefined;
  /** The lowest block number that the node may have. Block 0 is excluded, because its timestamp on Ethereum is 0. */
  #firstAvailable = 1;

  constructor(slots: SlotSchedule | undefined) {
    this.#slots = slots;
  }

  /** No height can be found for a time before this. */
  get earliestTime(): number {
    const [oldest] = this.#knownBlocks;
    return oldest && oldest.number <= this.#firstAvailable ? oldest.time : 0;
  }

  /** Returns the height of each of `times` that is before `head.time` and not before `earliestTime`. */
  async findHeights(times: number[], head: Block, fetch: FetchBlocks): Promise<Map<number, number>> {
    if (this.#knownBlocks.length > maxKnownBlocks)
      this.#knownBlocks = this.#knownBlocks.filter((_, index) => index % 10 === 0);
    this.#addBlock(head);
    const targetTimes = [...new Set(times)].filter((time) => time < head.time).sort((a, b) => a - b);
    for (let round = 0; ; round++) {
      const brackets = targetTimes
        .filter((time) => time >= this.earliestTime)
        .map((time) => this.#buildBracket(time, head));
      const unresolved = brackets.filter(({ below, minHeight, maxHeight }) => !below || minHeight < maxHeight);
      if (unresolved.length === 0) return new Map(brackets.map(({ time, minHeight }) => [time, minHeight]));
      const shouldBisect = round >= interpolationRounds && round % 2 === 0;
      for await (const { number, time } of fetch(this.#selectProbes(unresolved, shouldBisect))) {
        if (time !== undefined) this.#addBlock({ number, time });
        else if (number < (this.#knownBlocks[0] ?? head).number)
          this.#firstAvailable = Math.max(this.#firstAvailable, number + 1);
        else throw new MagentaError('unreachable', `it lacks block ${number}, though it has earlier ones`);
      }
    }
  }

  /** Returns the index of the first known block for which `isPast` is true, by binary search. */
  #findFirstIndex(isPast: (block: Block) => boolean): number {
    let [low, high] = [0, this.#knownBlocks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isPast(this.#knownBlocks[middle] as Block)) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  #addBlock(block: Block): void {
    const index = this.#findFirstIndex(({ number }) => number >= block.number);
    const [before, after] = [this.#knownBlocks[index - 1], this.#knownBlocks[index]];
    if (after?.number === block.number && after.time === block.time) return;
    if (after?.number === block.number || (before && before.time > block.time) || (after && after.time < block.time)) {
      this.#knownBlocks = [];
      throw new MagentaError('unreachable', `its block ${block.number} contradicts the others`);
    }
    if ((before && this.#violatesSlots(before, block)) || (after && this.#violatesSlots(block, after)))
      this.#slots = undefined;
    this.#knownBlocks.splice(index, 0, block);
  }

  /** Counts the empty slots between `from` and `to`. Returns undefined if `from` is not on the slot schedule. */
  #countMissedSlots(from: Block, to: Block): number | undefined {
    if (!this.#slots || from.time < this.#slots.since) return undefined;
    return (to.time - from.time) / this.#slots.seconds - (to.number - from.number);
  }

  #violatesSlots(from: Block, to: Block): boolean {
    const missedSlots = this.#countMissedSlots(from, to) ?? 0;
    return missedSlots < 0 || !Number.isInteger(missedSlots);
  }

  #buildBracket(time: number, head: Block): Bracket {
    const index = this.#findFirstIndex((block) => block.time > time);
    const [below, above = head] = [this.#knownBlocks[index - 1], this.#knownBlocks[index]];
    let [minHeight, maxHeight] = [below?.number ?? this.#firstAvailable, above.number - 1];
    if (this.#slots && time >= this.#slots.since) {
      const { seconds, since } = this.#slots;
      minHeight = Math.max(minHeight, above.number - Math.ceil((above.time - time) / seconds));
      if (below && below.time >= since)
        maxHeight = Math.min(maxHeight, below.number + Math.floor((time - below.time) / seconds));
    }
    return { time, below, above, minHeight, maxHeight };
  }

  /** Returns the number of an unknown block that will narrow the bracket. */
  #estimateBlock({ time, below, above, minHeight, maxHeight }: Bracket): number {
    const [from, to] = below ? [below, above] : [above, this.#knownBlocks.at(-1) ?? above];
    const secondsPerBlock =
      to.time > from.time ? (to.time - from.time) / (to.number - from.number) : defaultBlockSeconds;
    let estimate = from.number + Math.floor((time - from.time) / secondsPerBlock);
    if (this.#slots && time >= this.#slots.since) {
      // A block in the slot that contains `time` proves the height without another probe.
      const slot = time - ((((time - above.time) % this.#slots.seconds) + this.#slots.seconds) % this.#slots.seconds);
      estimate = below ? from.number + Math.round((slot - from.time) / secondsPerBlock) : minHeight;
    }

    return Math.min(Math.max(estimate, minHeight, (below?.number ?? 0) + 1), maxHeight);
  }

  /** Nearby times share a probe, because its result narrows all of their brackets. */
  #selectProbes(unresolved: Bracket[], shouldBisect: boolean): number[] {
    return [...Map.groupBy(unresolved, ({ above }) => above).values()].flatMap((gap) => {
      const probes: number[] = [];
      for (const bracket of gap) {
        const estimate = this.#estimateBlock(bracket);
        const last = probes.at(-1);
        if (last === undefined || estimate - last >= this.#getProbeSpacing(bracket, estimate)) probes.push(estimate);
      }
      if (shouldBisect) probes.push(Math.ceil(((gap[0]?.minHeight ?? 0) + (gap.at(-1)?.maxHeight ?? 0)) / 2));
      return [...new Set(probes)];
    });
  }

  #getProbeSpacing({ below, above }: Bracket, estimate: number): number {
    if (!below) return Number.POSITIVE_INFINITY;
    const [width, missedSlots] = [above.number - below.number, this.#countMissedSlots(below, above)];
    if (!missedSlots) return width / probesPerUnslottedGap;
    // The error of `estimate` is about the number of missed slots between it and the nearest known block.
    const uncertainty = (Math.min(estimate - below.number, above.number - estimate) * missedSlots) / width;
    return Math.max(uncertainty, width / (missedSlots * probesPerMissedSlot));
  }
}
