import { z } from 'zod';
import { memoryLimits, type Slot } from '../../protocol/social/memory-api.ts';
import { formatIsoTime } from '../time.ts';
import { defineTool } from '../tool.ts';
import { addPassage, getPassage } from './archive.ts';
import { getSlot, removeSlot, slots, writeSlot } from './slots.ts';
import { countCharacters } from './text.ts';
import { listUsage } from './usage.ts';
import { writeMemory } from './write-memory.ts';

const slot_name = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][\w-]{0,39}$/, 'expected up to 40 letters, digits, _ and -');

const describeSlot = ({ name, content }: Slot) => ({
  slot_name: name,
  characters: countCharacters(content),
  limit: memoryLimits.slotCharacters,
});

export const contextTools = {
  context_list: defineTool({
    description: 'Your context slots: working notes that every run is shown.',
    hats: ['maintenance'],
    input: z.strictObject({}),
    run: (_, { state }) => ({
      slots: state
        .list(slots)
        .map((slot) => ({ ...describeSlot(slot), at: formatIsoTime(slot.at), content: slot.content })),
      free: memoryLimits.slots - state.count(slots),
    }),
  }),
  context_write: defineTool({
    description: 'Write a slot, making it if need be. Use one for what the next runs must know.',
    hats: ['maintenance'],
    input: z.strictObject({
      slot_name,
      content: z
        .string()
        .trim()
        .min(1)
        .max(10 * memoryLimits.slotCharacters),
      mode: z.enum(['replace', 'append']).default('replace'),
    }),
    run: ({ slot_name: name, content, mode }, call) =>
      writeMemory(call, (tx) => describeSlot(writeSlot(tx, { name, content, at: call.clock.now() }, mode))),
  }),
  context_archive: defineTool({
    description: 'Move a slot to archival memory, which frees it.',
    hats: ['maintenance'],
    input: z.strictObject({ slot_name }),
    run: ({ slot_name }, call) =>
      writeMemory(call, (tx) => {
        const { name, content } = getSlot(tx, slot_name);
        removeSlot(tx, name);
        return { id: addPassage(tx, { content, tags: ['slot', name], at: call.clock.now() }).id };
      }),
  }),
  context_restore: defineTool({
    description: 'Add a note of archival memory to the end of a slot.',
    hats: ['maintenance'],
    input: z.strictObject({ id: z.string().max(100), slot_name }),
    run: ({ id, slot_name: name }, call) =>
      writeMemory(call, (tx) =>
        describeSlot(writeSlot(tx, { name, content: getPassage(tx, id).content, at: call.clock.now() }, 'append')),
      ),
  }),
  context_delete: defineTool({
    description: 'Delete a slot for good.',
    hats: ['maintenance'],
    input: z.strictObject({ slot_name }),
    run: ({ slot_name }, call) =>
      writeMemory(call, (tx) => {
        removeSlot(tx, slot_name);
        return { deleted: slot_name };
      }),
  }),
  context_budget: defineTool({
    description: 'How full your context window was in your last run, and each part of your memory is now.',
    hats: ['maintenance'],
    input: z.strictObject({}),
    run: (_, call) => ({ usage: listUsage(call) }),
  }),
};
