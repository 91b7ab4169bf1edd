import { signal } from '@preact/signals';
import type { Client } from '../../protocol/client/client.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { Attachment } from '../../protocol/events.ts';
import { limits } from '../../protocol/limits.ts';
import { readStoredValues, watchStoredValues, writeStoredValue } from './local-storage.ts';

export interface DraftContent {
  text: string;
  /** The id of the message that the draft replies to. */
  replyTo?: string;
  attachments: Attachment[];
}

export const emptyDraft: DraftContent = { text: '', replyTo: undefined, attachments: [] };

/** Creates one Mood's composer draft, stored under `storageKey`. Tabs share it, so no tab overwrites or resends it. */
export function createDraftStore(client: Client, storageKey: string) {
  const content = signal(readStoredValues<DraftContent>(storageKey)[0] ?? emptyDraft);
  const pendingUploads = signal<File[]>([]);
  const failure = signal<string>();

  watchStoredValues<DraftContent>(storageKey, (_, storedContent) => {
    content.value = storedContent ?? emptyDraft;
  });

  function updateContent(changes: Partial<DraftContent>): void {
    const next = { ...content.value, ...changes };
    content.value = next;
    writeStoredValue(storageKey, next.text || next.replyTo || next.attachments.length > 0 ? next : undefined);
  }

  async function uploadFile(file: File): Promise<void> {
    if (file.size > limits.mediaBytes) throw new Error(`A file holds at most ${limits.mediaBytes / 2 ** 20} MB.`);
    if (content.value.attachments.length + pendingUploads.value.length >= limits.attachments) {
      throw new Error(`A post holds at most ${limits.attachments} files.`);
    }
    pendingUploads.value = [...pendingUploads.value, file];
    try {
      const attachment = await client.upload(file);
      updateContent({
        attachments: [...content.value.attachments.filter(({ hash }) => hash !== attachment.hash), attachment],
      });
    } finally {
      pendingUploads.value = pendingUploads.value.filter((other) => other !== file);
    }
  }

  function attachFiles(files: Iterable<File>): void {
    failure.value = undefined;
    for (const file of files) {
      uploadFile(file).catch((error) => {
        failure.value = `${file.name} was not attached. ${getErrorMessage(error)}`;
      });
    }
  }

  return { content, pendingUploads, failure, updateContent, attachFiles };
}
export type DraftStore = ReturnType<typeof createDraftStore>;
