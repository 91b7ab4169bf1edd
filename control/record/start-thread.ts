// Worker threads that use SQLite. Each exits by itself when asked: `Worker.terminate()` aborts the whole process if the
// thread is loading better-sqlite3 at that moment.
import { extname } from 'node:path';
import { parentPort, receiveMessageOnPort, Worker } from 'node:worker_threads';

export const stopMessage = 'stop';

export interface WorkerThread {
  worker: Omit<Worker, 'terminate'>;
  /** Sends `stopMessage`, and resolves with the exit code once the thread has exited. */
  stop(): Promise<number>;
}

/** Runs the module `name`, which is resolved relative to `baseUrl`, in a worker thread. */
export function startWorkerThread(name: string, baseUrl: string, workerData: unknown): WorkerThread {
  const worker = new Worker(new URL(name + extname(baseUrl), baseUrl), { workerData, execArgv: [] });
  const exited = new Promise<number>((resolve) => worker.once('exit', resolve));
  // An error ends the thread. Without a listener, as when nobody awaits a result, it would end the process too.
  worker.on('error', () => {});
  return {
    worker,
    stop() {
      worker.postMessage(stopMessage);
      return exited;
    },
  };
}

/** For a thread that receives no other message: consumes a pending `stopMessage`, without yielding to the event loop. */
export const receiveStopMessage = (): boolean =>
  parentPort !== null && receiveMessageOnPort(parentPort)?.message === stopMessage;
