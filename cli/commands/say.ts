import { getErrorCode, MagentaError } from '../../protocol/errors.ts';
import { type ConnectionOptions, getMoodUrl, withClient } from '../connection.ts';
import { printJson, printLine } from '../terminal.ts';

export async function postMessage(
  slug: string,
  words: string[],
  options: ConnectionOptions & { json?: boolean },
): Promise<void> {
  if (words.length === 0 && process.stdin.isTTY) {
    throw new MagentaError('bad_request', `No text was given. Try: magenta say ${slug} "hello", or pipe the text in.`);
  }
  const text =
    words.length === 0 || words.join() === '-'
      ? await (await import('node:stream/consumers')).text(process.stdin)
      : words.join(' ');
  const nonce = crypto.randomUUID();
  await withClient(options, async (client) => {
    const sendMessage = () => client.say(slug, text, nonce);
    // The post may be stored although the response was lost. The nonce makes the retry idempotent.
    const event = await sendMessage().catch((error) =>
      getErrorCode(error) === 'unreachable' ? sendMessage() : Promise.reject(error),
    );
    if (options.json) printJson(event);
    else printLine(`${await getMoodUrl(client, event.mood)}#m-${event.id}`);
  });
}
