import { constants } from 'node:os';

/** The signal that killed a child. bubblewrap, like a shell, reports its command's as the exit code 128 + number. */
export const findExitSignal = (exitCode: number | null, signal: string | null): string | undefined =>
  signal ?? Object.entries(constants.signals).find(([, number]) => 128 + number === exitCode)?.[0];
