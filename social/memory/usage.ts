import type { PluginHost } from '../../protocol/plugin/plugin.ts';
import { memoryLimits } from '../../protocol/social/memory-api.ts';
import { passages } from './archive.ts';
import { listBlocks } from './blocks.ts';
import { slots } from './slots.ts';
import { countCharacters } from './text.ts';

interface UsageEntry {
  part: string;
  used: number;
  of: number;
  unit: string;
}

/** Omits the `window` entry until a run has reported its context size. */
export function listUsage({ state, findContextUsage: context }: PluginHost): UsageEntry[] {
  const window = context();
  const describeText = (part: string, content: string, limit: number) => ({
    part,
    used: countCharacters(content),
    of: limit,
    unit: 'characters',
  });
  return [
    ...(window ? [{ part: 'window', used: window.usedTokens, of: window.windowTokens, unit: 'tokens' }] : []),
    ...listBlocks(state).map(({ label, content }) =>
      describeText(`block ${label}`, content, memoryLimits.blockCharacters),
    ),
    ...state.list(slots).map(({ name, content }) => describeText(`slot ${name}`, content, memoryLimits.slotCharacters)),
    { part: 'archive', used: state.count(passages), of: memoryLimits.passages, unit: 'notes' },
  ];
}
