// The entry point of the checkpoint thread. It exits on a stop message, or when at most `maxInlineCheckpointPages`
// remain.
import { setTimeout } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { maxInlineCheckpointPages, openDatabase, runCheckpoint } from './database.ts';
import { receiveStopMessage } from './start-thread.ts';

const database = openDatabase(workerData);
while (!receiveStopMessage()) {
  const result = runCheckpoint(database, 'PASSIVE');
  const { log, checkpointed } = runCheckpoint(database, 'NOOP');
  if (log - checkpointed <= maxInlineCheckpointPages) break;
  // An open read transaction, such as a backup, blocks the checkpoint.
  if (result.checkpointed < result.log) await setTimeout(100);
}
database.close();
