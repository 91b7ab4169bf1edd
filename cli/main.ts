import { getErrorCode, getErrorMessage, MagentaError } from '../protocol/errors.ts';
import { scheduleExit } from './exit.ts';
import { createProgram } from './program/program.ts';
import { stripControlCharacters } from './terminal.ts';

// EPIPE is not a failure: the reader has exited, as in `magenta tail | head`.
process.stdout.on('error', (error) => process.exit(getErrorCode(error) === 'EPIPE' ? 0 : 1));

try {
  await createProgram().parseAsync();
} catch (error) {
  // A MagentaError or a system error needs only its message. Any other error is a bug, so its stack is printed.
  console.error(
    error instanceof MagentaError || getErrorCode(error)
      ? `magenta: ${stripControlCharacters(getErrorMessage(error))}`
      : error,
  );
  scheduleExit(1);
}
