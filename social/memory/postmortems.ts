// The result of each commit. Code writes postmortems, so that none depends on a tool call by the model.
import { truncateText } from '../../protocol/limits.ts';
import type { PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { memoryLimits, type Passage, Postmortem } from '../../protocol/social/memory-api.ts';
import { defineCollection } from '../context.ts';
import { createId } from './archive.ts';
import { normalizeText } from './text.ts';

export const postmortems = defineCollection({ name: 'postmortems', schema: Postmortem });

const maxFieldLength = 400;

const truncateField = (text: string): string => {
  const prefix = truncateText(text, maxFieldLength);
  return prefix === text ? text : `${prefix}…`;
};

type PostmortemInput = Omit<Postmortem, 'id' | 'at' | 'text' | 'uris'> & { texts?: string[]; uris?: string[] };

/** Call it in the transaction that stores the commit's result. At the limit, it evicts the oldest postmortem. */
export function writePostmortem(
  tx: PluginTransaction,
  at: number,
  { texts = [], uris = [], ...commit }: PostmortemInput,
): Postmortem {
  const id = createId();
  // Redacts (by storing) before it truncates, because the redactor does not recognize part of a secret.
  const redacted = tx.put(postmortems, id, { ...commit, id, at, text: texts.join('\n'), uris });
  const { text, intent, reason } = redacted;
  const truncatedFields = {
    text: truncateField(text),
    intent: intent && truncateField(intent),
    reason: reason && truncateField(reason),
  };
  for (const evicted of tx.list(postmortems, { newestFirst: true, offset: memoryLimits.postmortems }))
    tx.remove(postmortems, evicted.id);
  return tx.put(postmortems, id, { ...redacted, ...truncatedFields });
}

/** Converts a postmortem to a passage, for archival search. */
export function toPassage({
  id,
  at,
  platform,
  action,
  outcome,
  target,
  intent,
  text,
  uris,
  reason,
}: Postmortem): Passage {
  const lines = [
    `${platform} ${action} ${outcome}${reason ? `: ${reason}` : ''}`,
    target && `Target: ${target}`,
    intent && `Intent: ${intent}`,
    text && `Text: ${text}`,
    uris[0] && `Made: ${uris[0]}`,
  ];
  return { id, at, content: normalizeText(lines.filter(Boolean).join('\n')), tags: ['postmortem', platform, outcome] };
}
