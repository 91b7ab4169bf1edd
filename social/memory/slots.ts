// Context slots: named notes that are included in every prompt until they are archived or removed.
import { MagentaError } from '../../protocol/errors.ts';
import type { PluginStateReader, PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { memoryLimits, Slot } from '../../protocol/social/memory-api.ts';
import { defineCollection } from '../context.ts';
import { normalizeText, requireWithinLimit } from './text.ts';

export const slots = defineCollection({ name: 'slots', schema: Slot });

export function getSlot(state: PluginStateReader, name: string): Slot {
  const slot = state.get(slots, name);
  if (slot) return slot;
  const names = state.list(slots).map(({ name }) => name);
  throw new MagentaError('not_found', `Slot not found. The slots are: ${names.join(', ') || 'none'}.`);
}

export function writeSlot(tx: PluginTransaction, { name, content, at }: Slot, mode: 'replace' | 'append'): Slot {
  const existing = tx.get(slots, name);
  if (!existing && tx.count(slots) >= memoryLimits.slots)
    throw new MagentaError('too_large', `All ${memoryLimits.slots} slots are in use. Archive or delete one first.`);
  const prefix = mode === 'append' && existing?.content ? `${existing.content}\n` : '';
  const stored = tx.put(slots, name, { name, content: normalizeText(prefix + content), at });
  // Keys are not redacted, so a `name` that the redactor changes cannot be used as one.
  if (stored.name !== name) throw new MagentaError('bad_request', 'That name looks like a secret. Choose another.');
  requireWithinLimit(
    `The slot ${name}`,
    stored.content,
    memoryLimits.slotCharacters,
    'Shorten it, or archive it first.',
  );
  return stored;
}

export const removeSlot = (tx: PluginTransaction, name: string): void => tx.remove(slots, getSlot(tx, name).name);
