import type { BackupContext } from '../../backup/context.ts';
import { getProjectsDirectory } from '../archive/sessions.ts';
import { readConfig } from '../config-file.ts';
import { findRunningServer } from '../connection.ts';
import { resolveAgent } from '../embedded/agent-environment.ts';
import { resolveHome, writePrivateFile } from '../home.ts';
import { acquireLock } from '../lock.ts';
import { printJson, printLine, stripControlCharacters } from '../terminal.ts';

interface CommonOptions {
  home?: string;
  restic?: string;
  json?: boolean;
}

function createContext(options: CommonOptions): BackupContext {
  const home = resolveHome(options.home);
  return {
    home,
    acquireLock,
    findRunningServer: () => findRunningServer(home),
    readConfig,
    writePrivateFile,
    getOwnerProjectsDirectory: (agent) => getProjectsDirectory(resolveAgent(agent, process.env).agent.env),
    warn: (message) => console.error(stripControlCharacters(message)),
  };
}

export async function runBackup(options: CommonOptions & { to?: string; keep: number }): Promise<void> {
  const { createBackup } = await import('../../backup/create.ts');
  await createBackup(createContext(options), {
    ...options,
    onCreated: (result) => (options.json ? printJson(result) : printLine(result.directory)),
  });
}

export async function runRestore(options: CommonOptions & { from: string }): Promise<void> {
  const { restoreServer } = await import('../../backup/restore.ts');
  const context = createContext(options);
  const notes = await restoreServer(context, options);
  if (options.json) printJson({ home: context.home.directory, notes });
  else printLine(stripControlCharacters(notes.join('\n')));
}
