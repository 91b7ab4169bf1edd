// `magenta deploy-log`. The command runs even if reporting fails, and its output and exit code are passed through.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { truncateText } from '../../protocol/limits.ts';
import { createRedactor } from '../../redaction/redactor.ts';
import { isSecretName } from '../../redaction/secret-names.ts';
import { type ConnectionOptions, isProcessAlive } from '../connection.ts';
import { scheduleExit } from '../exit.ts';
import { resolveHome } from '../home.ts';
import { stripControlCharacters } from '../terminal.ts';
import { createRedactingSink } from './log.ts';
import { reportEnd, reportStart } from './report.ts';
import { runCommand } from './run-command.ts';
import { type Deploy, openSpool, type Spool } from './spool.ts';

type Options = ConnectionOptions & { mood?: string; retry?: boolean };

/** Prints on stderr, because stdout is reserved for the command. */
const printStatus = (text: string): void => console.error(`magenta: ${stripControlCharacters(text)}`);

function formatDuration(durationMs: number): string {
  const seconds = Math.round(durationMs / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Resolves with false if `deploy` remains in the spool. */
async function tryReportEnd(target: ConnectionOptions, spool: Spool, deploy: Deploy): Promise<boolean> {
  try {
    printStatus(await reportEnd(target, spool, deploy));
    return true;
  } catch (error) {
    printStatus(getErrorMessage(error));
    printStatus(`The log waits in ${spool.logOf(deploy)}, for the next deploy or \`magenta deploy-log --retry\`.`);
    return false;
  }
}

/** Excludes running deploys, and those for another `server`, which need that server's token. */
const listUnreportedDeploys = ({ server }: ConnectionOptions, spool: Spool): Deploy[] =>
  spool.listDeploys().filter((deploy) => deploy.server === server && (deploy.outcome || !isProcessAlive(deploy.pid)));

async function reportDeploys(target: ConnectionOptions, spool: Spool, deploys: Deploy[]): Promise<boolean> {
  let isAllReported = true;
  for (const deploy of deploys) isAllReported = (await tryReportEnd(target, spool, deploy)) && isAllReported;
  return isAllReported;
}

async function runAndReport(words: string[], options: Options, spool: Spool): Promise<number> {
  const redactor = createRedactor(
    Object.entries(process.env).flatMap(([name, value]) => (isSecretName(name) && value) || []),
  );
  const deploy: Deploy = {
    id: randomBytes(4).toString('hex'),
    startedAt: new Date().toISOString(),
    command: truncateText(redactor.redactText(stripControlCharacters(words.join(' '))), 500),
    machine: hostname(),
    pid: process.pid,
    server: options.server,
    mood: options.mood,
  };
  spool.saveMetadata(deploy);
  await reportStart(options, deploy).catch((error) =>
    printStatus(`The start was not posted. ${getErrorMessage(error)}`),
  );

  const startTime = performance.now();
  const { exitCode, description } = await runCommand(words, () =>
    createRedactingSink(redactor, (text) => spool.appendLog(deploy, text)),
  );
  deploy.outcome = `${description} after ${formatDuration(performance.now() - startTime)}`;
  if (spool.getWriteError()) {
    printStatus(`The log could not be written in full: ${spool.getWriteError()}`);
    deploy.outcome += ', and its log could not be written in full';
  }
  spool.saveMetadata(deploy);
  if (await tryReportEnd(options, spool, deploy))
    await reportDeploys(options, spool, listUnreportedDeploys(options, spool));
  return exitCode;
}

export async function runDeployLog(words: string[], options: Options): Promise<void> {
  if (options.retry ? words.length > 0 : !words[0])
    throw new MagentaError(
      'bad_request',
      'Give either a command, as in `magenta deploy-log -- make deploy`, or --retry.',
    );
  const spool = openSpool(resolveHome(options.home));
  if (!options.retry) return scheduleExit(await runAndReport(words, options, spool));
  const unreported = listUnreportedDeploys(options, spool);
  if (unreported.length === 0) printStatus('No deploy is waiting for this server.');
  scheduleExit((await reportDeploys(options, spool, unreported)) ? 0 : 1);
}
