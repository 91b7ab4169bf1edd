// Interactive prompts. They are printed on stderr, because stdout is reserved for the command's result.
import { createInterface } from 'node:readline/promises';

export async function askConfirmation(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).finally(() => terminal.close());
  return /^y(es)?$/i.test(answer.trim());
}

/** Reads one line without echo: readline has no output stream here. */
export function readHiddenInput(label: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(`Paste ${label}, which is not shown, and press Enter: `);
  return terminal.question('').finally(() => {
    terminal.close();
    process.stderr.write('\n');
  });
}
