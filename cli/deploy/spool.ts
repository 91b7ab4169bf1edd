// Stores each deploy in <home>/deploys, as <id>.json and <id>.log, until it is reported to the Mood and the wiki.
import { appendFileSync, globSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { DeployLog } from '../../protocol/api/wiki-extension.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import { type Home, readFileIfExists, writePrivateFile } from '../home.ts';

const Deploy = DeployLog.omit({ log: true })
  .partial({ outcome: true })
  .extend({ pid: z.number(), server: z.string().optional(), mood: z.string().optional() });
/** `outcome` is absent while the command runs. `server` and `mood` are the command's options, if given. */
export type Deploy = z.infer<typeof Deploy>;

export const getSpoolDirectory = (home: Home): string => join(home.directory, 'deploys');

export function openSpool(home: Home) {
  const directory = getSpoolDirectory(home);
  const getLogPath = ({ id }: Deploy) => join(directory, `${id}.log`);
  const getMetadataPath = ({ id }: Deploy) => join(directory, `${id}.json`);
  let writeError: string | undefined;

  /** A full disk must not stop a deploy. */
  function tryWrite(write: () => void): void {
    try {
      write();
    } catch (error) {
      writeError ??= getErrorMessage(error);
    }
  }

  function readMetadata(name: string): Deploy[] {
    try {
      return [Deploy.parse(JSON.parse(readFileIfExists(join(directory, name)) ?? ''))];
    } catch {
      console.error(`magenta: ${join(directory, name)} cannot be read, and is skipped.`);
      return [];
    }
  }

  return {
    logOf: getLogPath,
    /** Returns the message of the first failed write, if any. */
    getWriteError: () => writeError,
    saveMetadata: (deploy: Deploy) =>
      tryWrite(() => {
        mkdirSync(directory, { recursive: true, mode: 0o700 });
        writePrivateFile(getMetadataPath(deploy), JSON.stringify(deploy));
      }),
    appendLog: (deploy: Deploy, text: string) =>
      tryWrite(() => appendFileSync(getLogPath(deploy), text, { mode: 0o600 })),
    /** Oldest first. */
    listDeploys: (): Deploy[] =>
      globSync('*.json', { cwd: directory })
        .flatMap(readMetadata)
        .sort((a, b) => a.startedAt.localeCompare(b.startedAt)),
    removeDeploy: (deploy: Deploy, keepLog: boolean) =>
      tryWrite(() => {
        for (const file of [getMetadataPath(deploy), ...(keepLog ? [] : [getLogPath(deploy)])])
          rmSync(file, { force: true });
      }),
  };
}
export type Spool = ReturnType<typeof openSpool>;
