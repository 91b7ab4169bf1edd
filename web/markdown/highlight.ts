import type { HighlightSpan } from './highlight-worker.ts';

/** Code with more characters than this is not highlighted. */
const maxCodeLength = 20_000;

const pendingRequests = new Map<number, (spans: HighlightSpan[] | undefined) => void>();
let worker: Worker | undefined;
let nextRequestId = 0;

function startWorker(): Worker {
  const newWorker = new Worker(new URL('./highlight-worker.ts', import.meta.url), { type: 'module' });
  newWorker.onmessage = ({ data: { id, spans } }) => {
    pendingRequests.get(id)?.(spans);
    pendingRequests.delete(id);
  };
  return newWorker;
}

/**
 * Resolves with the spans of `code`, or undefined if `language` is unknown. The first call loads the worker and its
 * grammars.
 */
export async function highlightCode(language: string, code: string): Promise<HighlightSpan[] | undefined> {
  if (!language || code.length > maxCodeLength) return undefined;
  const id = nextRequestId++;
  worker ??= startWorker();
  worker.postMessage({ id, language, code });
  return new Promise((resolve) => pendingRequests.set(id, resolve));
}
