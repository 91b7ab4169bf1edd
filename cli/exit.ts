/**
 * Sets `exitCode`, and forces an exit after 250 ms if a handle is still open. An immediate `process.exit` can deadlock
 * while a V8 compiler thread waits for a garbage collection.
 */
export function scheduleExit(exitCode = 0): void {
  process.exitCode = exitCode;
  setTimeout(() => process.exit(), 250).unref();
}

/**
 * Resolves on SIGINT, SIGTERM or SIGHUP. The listeners stay registered, or execa's would end the process before its
 * cleanup.
 */
export const waitForStopSignal = (): Promise<unknown> =>
  new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve).on('SIGHUP', resolve));
