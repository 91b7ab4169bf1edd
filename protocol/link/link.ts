import { randomInt, randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import { type ErrorCode, getErrorMessage, httpStatusByCode, MagentaError } from '../errors.ts';

/** The schemas of the calls that one end of a link accepts, by name. */
export type CallSchemas = Record<string, { input: z.ZodType; output: z.ZodType }>;
export type CallInput<C extends CallSchemas, K extends keyof C> = z.infer<C[K]['input']>;
export type CallOutput<C extends CallSchemas, K extends keyof C> = z.infer<C[K]['output']>;

/** `id` is equal in each retransmission of a call, so a handler that stores it is idempotent across its own restart. */
export type CallHandlers<C extends CallSchemas> = {
  [K in keyof C]: (input: CallInput<C, K>, id: string) => CallOutput<C, K> | Promise<CallOutput<C, K>>;
};

export const defineCall = <I extends z.ZodType, O extends z.ZodType = z.ZodVoid>(input: I, output?: O) => ({
  input,
  output: (output ?? z.void()) as O,
});

const PacketError = z.object({ code: z.enum(Object.keys(httpStatusByCode) as ErrorCode[]), message: z.string() });
const Packet = z.object({
  id: z.string().max(200).optional(),
  call: z.string().optional(),
  /** Equal in each retransmission of a call, and different when the caller retries a failed call with the same `id`. */
  attempt: z.number().optional(),
  body: z.unknown().optional(),
  error: PacketError.optional(),
});
type Packet = z.infer<typeof Packet>;

/** The maximum size of a packet. A larger one would close the socket, and again on each retransmission. */
export const maxPacketBytes = 8 * 1024 * 1024;
const maxCachedResponses = 10_000;
/** A larger response is not cached. It belongs to a read-only call, which can run again. */
const maxCachedResponseBytes = 4096;
interface EncodedResponse {
  text: string;
  code?: ErrorCode;
}
interface CachedResponse {
  response: Promise<EncodedResponse>;
  attempt: number | undefined;
  hasFailed: boolean;
}
const heartbeatMs = 30_000;

function encodePacket(packet: Packet): string {
  const text = JSON.stringify(packet);
  if (Buffer.byteLength(text) > maxPacketBytes)
    throw new MagentaError(
      'too_large',
      `The message exceeds the worker link's limit of ${maxPacketBytes / 2 ** 20} MB.`,
    );
  return text;
}

/**
 * One end of the link between control and a worker. It outlives its sockets: a call is retransmitted, in order, on each
 * new socket until its response arrives, and the peer runs it once.
 */
export class Link<Out extends CallSchemas, In extends CallSchemas> {
  readonly #outgoing: Out;
  readonly #incoming: In;
  readonly #handlers: CallHandlers<In>;
  readonly #pending = new Map<string, { text: string } & PromiseWithResolvers<unknown>>();
  readonly #responseCache = new Map<string, CachedResponse>();
  #socket: WebSocket | undefined;

  constructor(outgoing: Out, incoming: In, handlers: CallHandlers<In>) {
    this.#outgoing = outgoing;
    this.#incoming = incoming;
    this.#handlers = handlers;
  }

  get online(): boolean {
    return this.#socket !== undefined;
  }

  /** Replaces the current socket with the open `socket`, and retransmits the pending calls. */
  attach(socket: WebSocket): void {
    this.#socket?.terminate();
    this.#socket = socket;
    let isAlive = true;
    const heartbeatTimer = setInterval(() => {
      if (!isAlive) return socket.terminate();
      isAlive = false;
      socket.ping();
    }, heartbeatMs).unref();
    socket.on('pong', () => {
      isAlive = true;
    });
    socket.on('message', (data) => {
      if (this.#socket === socket) this.#handlePacket(socket, String(data));
    });
    socket.on('close', () => {
      clearInterval(heartbeatTimer);
      if (this.#socket === socket) this.#socket = undefined;
    });
    for (const { text } of this.#pending.values()) socket.send(text);
  }

  /**
   * Resolves with the peer's response, with no timeout. Rejects with the peer's MagentaError, after which a call with
   * the same `id` runs the handler again.
   */
  async call<K extends keyof Out & string>(name: K, body: CallInput<Out, K>, id: string = randomUUID()) {
    let pending = this.#pending.get(id);
    if (!pending) {
      pending = {
        text: encodePacket({ id, call: name, attempt: randomInt(2 ** 47), body }),
        ...Promise.withResolvers(),
      };
      this.#pending.set(id, pending);
      this.#socket?.send(pending.text);
    }
    const response = await pending.promise;
    return this.#outgoing[name]?.output.parse(response) as CallOutput<Out, K>;
  }

  /** Sends at most once, with no response. For messages that are useless when late. */
  cast<K extends keyof Out & string>(name: K, body: CallInput<Out, K>): void {
    this.#socket?.send(JSON.stringify({ call: name, body }));
  }

  /** Terminates the socket, and rejects every pending call with `reason`. */
  reset(reason: string): void {
    this.#socket?.terminate();
    this.#socket = undefined;
    for (const { reject } of this.#pending.values()) reject(new MagentaError('worker_offline', reason));
    this.#pending.clear();
  }

  #handlePacket(socket: WebSocket, text: string): void {
    let packet: Packet;
    try {
      packet = Packet.parse(JSON.parse(text));
    } catch {
      socket.close(1007, 'Not a link packet');
      return;
    }
    const { id, call: name, attempt, body, error } = packet;
    if (name !== undefined) {
      if (id === undefined) void this.#runHandler(name, body, '');
      else void this.#respond(id, attempt, name, body);
    } else if (id !== undefined) {
      const pending = this.#pending.get(id);
      this.#pending.delete(id);
      if (error) pending?.reject(new MagentaError(error.code, error.message));
      else pending?.resolve(body);
    }
  }

  async #respond(id: string, attempt: number | undefined, name: string, body: unknown): Promise<void> {
    let cached = this.#responseCache.get(id);
    if (!cached || (cached.hasFailed && cached.attempt !== attempt))
      cached = { response: this.#runHandler(name, body, id), attempt, hasFailed: false };
    this.#responseCache.set(id, cached);
    if (this.#responseCache.size > maxCachedResponses)
      this.#responseCache.delete(this.#responseCache.keys().next().value ?? '');
    const response = await cached.response;
    cached.hasFailed = response.code !== undefined;
    if (response.code === 'storage_failed') {
      // A full disk must not lose a report. Without a response, the sender retransmits it after reconnecting.
      this.#responseCache.delete(id);
      this.#socket?.terminate();
    } else {
      if (response.text.length > maxCachedResponseBytes) this.#responseCache.delete(id);
      this.#socket?.send(response.text);
    }
  }

  async #runHandler(name: string, body: unknown, id: string): Promise<EncodedResponse> {
    try {
      const schema = Object.hasOwn(this.#incoming, name) ? this.#incoming[name] : undefined;
      if (!schema) throw new MagentaError('forbidden', `This link has no call named "${name}".`);
      const input = schema.input.safeParse(body);
      if (!input.success) throw new MagentaError('bad_request', z.prettifyError(input.error));
      const key: keyof In = name;
      return { text: encodePacket({ id, body: await this.#handlers[key](input.data as CallInput<In, keyof In>, id) }) };
    } catch (error) {
      const code = error instanceof MagentaError ? error.code : 'internal';
      return { text: encodePacket({ id, error: { code, message: getErrorMessage(error).slice(0, 10_000) } }), code };
    }
  }
}
