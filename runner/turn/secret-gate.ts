import type { SecretStore } from '../../redaction/secret-store.ts';
import type { HarnessEvent } from '../harness/harness.ts';

/** Returns each string in `value`, at most `maxDepth` levels down. */
function listStrings(value: unknown, maxDepth: number): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null || maxDepth === 0) return [];
  return Object.values(value).flatMap((item) => listStrings(item, maxDepth - 1));
}

/**
 * Delays one turn's events, in order, until `store` has the values that they can contain. The harness does not wait.
 *
 * The model learns a value only from a tool, so a tool result waits for a new scan, and text waits only for the first scan
 * of the directory in this process. A follow-up turn that calls no tool waits for nothing.
 */
export class SecretGate {
  /** Resolves once the files that existed at the start of the turn have been read. */
  readonly initialScan: Promise<void>;
  readonly scan: () => Promise<void>;
  readonly #store: SecretStore;
  #queue: Promise<void> | undefined;
  /** The tool results that were received, and how many of them preceded the start of the last scan. */
  #resultCount = 0;
  #scannedResultCount = 0;
  readonly #onError: (error: unknown) => void;

  constructor(store: SecretStore, moodsDirectory: string, directory: string, onError: (error: unknown) => void) {
    this.#store = store;
    this.#onError = onError;
    this.scan = () => store.scanDirectory(moodsDirectory, directory);
    this.initialScan = this.scan();
    if (!store.hasScanned(directory)) this.#enqueue(() => this.initialScan);
  }

  /** Calls `deliver` for `event`, synchronously if nothing is pending. */
  forwardEvent(event: HarnessEvent, deliver: () => void): void {
    if (event.type === 'tool_call') this.#scanInput(event.input);
    if (event.type === 'tool_result') {
      const resultIndex = this.#resultCount++;
      this.#enqueue(async () => {
        if (resultIndex < this.#scannedResultCount) return;
        this.#scannedResultCount = this.#resultCount;
        await Promise.all([this.initialScan, this.scan()]);
      });
    }
    // These two have no text, and the turn acts on them.
    if (!this.#queue || event.type === 'session' || event.type === 'spent') deliver();
    else this.#enqueue(deliver);
  }

  /** Resolves once each event that was received so far has been delivered. */
  async drainEvents(): Promise<void> {
    await this.#queue;
  }

  #enqueue(task: () => void | Promise<void>): void {
    const queue = (this.#queue ?? Promise.resolve())
      .then(task)
      .catch(this.#onError)
      .finally(() => {
        if (this.#queue === queue) this.#queue = undefined;
      });
    this.#queue = queue;
  }

  /** A call that writes a credential file is shown before the file exists. */
  #scanInput(input: Record<string, unknown>): void {
    const { file_path, filePath, path, ...otherFields } = input;
    const target = file_path ?? filePath ?? path;
    if (typeof target !== 'string') return;
    const contents = listStrings(otherFields, 3).filter((text) => /[=:\n]/.test(text));
    for (const content of contents.slice(0, 100)) this.#store.scanContent(target, content);
  }
}
