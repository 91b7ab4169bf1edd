// A client of Pi's RPC mode, which exchanges commands, responses and events as JSON Lines.
import { z } from 'zod';
import type { RunningProgram } from '../program.ts';

const RpcResponse = z.object({
  type: z.literal('response'),
  id: z.string(),
  success: z.boolean(),
  data: z.unknown().optional(),
  error: z.string().optional(),
});

export interface PiRpc {
  send(record: object): void;
  /** Rejects with Pi's error message, or with the cause of its exit if it exits first. */
  request<Data>(command: { type: string } & Record<string, unknown>, data: z.ZodType<Data>): Promise<Data>;
}

export function connectPi({ stdin, stdout, exited }: RunningProgram, onEvent: (event: unknown) => void): PiRpc {
  const pendingRequests = new Map<string, (response: z.infer<typeof RpcResponse>) => void>();
  const send = (record: object) => void stdin.write(`${JSON.stringify(record)}\n`);
  let requestCount = 0;

  function handleLine(line: string): void {
    let record: unknown;
    try {
      record = JSON.parse(line);
    } catch {
      // A wrapper script may print lines that are not JSON.
      return;
    }
    const response = RpcResponse.safeParse(record).data;
    if (response) pendingRequests.get(response.id)?.(response);
    else onEvent(record);
  }

  // Not readline, which also ends a line at the Unicode separators that a JSON string may hold.
  let partialLine = '';
  stdout.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n');
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop() ?? '';
    for (const line of lines) handleLine(line);
  });

  return {
    send,
    async request(command, data) {
      const id = String(++requestCount);
      const response = await new Promise<z.infer<typeof RpcResponse>>((resolve, reject) => {
        pendingRequests.set(id, resolve);
        void exited.then((cause) => reject(new Error(cause)));
        send({ ...command, id });
      }).finally(() => pendingRequests.delete(id));
      if (!response.success) throw new Error(response.error);
      return data.parse(response.data);
    },
  };
}
