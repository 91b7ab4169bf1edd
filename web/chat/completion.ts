// The composer's autocompletion triggers, and the slash commands that the page executes.
import type { Permissions } from '../app/permissions.ts';

const triggerPatterns = {
  title: /\[\[([^[\]|\n]{0,100})$/,
  compact: /(?<=^@[\w-]+[,:]? )\/([a-z]*)$/,
  command: /^\/([a-z]*)$/,
  name: /(?<=^|[\s(])@([\w-]{0,32})$/,
  emoji: /(?<=^|[\s(]):([a-z0-9_+][\w+-]{1,30})$/,
  mood: /(?<=^|[\s(])#([\p{L}\p{N}][\p{L}\p{N}.-]{0,60}|)$/u,
};

export interface Trigger {
  kind: keyof typeof triggerPatterns;
  query: string;
  /** The offset at which the text that a suggestion replaces starts. That text ends at the caret. */
  start: number;
}

/** Finds the trigger at the end of `textBeforeCaret`. Returns undefined inside a code span or block. */
export function findTrigger(textBeforeCaret: string): Trigger | undefined {
  if ((textBeforeCaret.match(/`+/g)?.length ?? 0) % 2 === 1) return undefined;
  for (const [kind, pattern] of Object.entries(triggerPatterns)) {
    const match = pattern.exec(textBeforeCaret);
    if (match) return { kind: kind as Trigger['kind'], query: match[1] ?? '', start: match.index };
  }
  return undefined;
}

interface Command {
  description: string;
  /** The name of the optional argument. */
  argumentName?: string;
  permission: keyof Permissions;
  threadsOnly?: boolean;
}

const commands = {
  thread: { description: 'Open a thread', argumentName: 'title', permission: 'canCreateMoods' },
  search: { description: 'Search here', argumentName: 'words', permission: 'canPost' },
  stop: { description: 'Stop the turns that are running here', permission: 'canManageMoods' },
  work: { description: 'Show repos, diffs and previews', permission: 'canManageMoods' },
  clone: { description: 'Clone a repo', argumentName: 'address', permission: 'canRunCode' },
  rename: { description: 'Change the title and the address', argumentName: 'title', permission: 'canManageMoods' },
  move: { description: 'Move this thread', permission: 'canManageMoods', threadsOnly: true },
  close: { description: 'Close this thread', permission: 'canManageMoods', threadsOnly: true },
} satisfies Record<string, Command>;

export type AvailableCommand = Command & { name: keyof typeof commands };

export const listCommands = (permissions: Permissions, isThread: boolean): AvailableCommand[] =>
  Object.entries<Command>(commands)
    .filter(([, { permission, threadsOnly }]) => permissions[permission] && (isThread || !threadsOnly))
    .map(([name, command]) => ({ ...command, name: name as AvailableCommand['name'] }));

/**
 * Parses `text` as one of `availableCommands`. Returns undefined for any other text, such as a path, which is then
 * posted.
 */
export function parseCommand(
  text: string,
  availableCommands: AvailableCommand[],
): { name: AvailableCommand['name']; argument: string } | undefined {
  const [, commandName, argument = ''] = /^\/([a-z]+)(?: +(.*))?$/.exec(text) ?? [];
  const command = availableCommands.find(({ name }) => name === commandName);
  return command && (command.argumentName || !argument) ? { name: command.name, argument } : undefined;
}
