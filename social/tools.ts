// Every tool of the social agent.
import type { SocialConfig } from '../protocol/config/social.ts';
import { blueskyTools } from './bluesky/tools.ts';
import { decisionTools } from './decisions.ts';
import { createHatTools } from './hats.ts';
import { interoceptionTools } from './interoception/tools.ts';
import { memoryTools } from './memory/tools.ts';
import { moltbookReadTools } from './moltbook/read-tools.ts';
import { moltbookWriteTools } from './moltbook/write-tools.ts';
import { outboxTools } from './outbox/tools.ts';
import { statusTools } from './status-tools.ts';
import type { Tool } from './tool.ts';

/** Returns the tools by name, without those of a platform that is not configured. */
export function createTools(settings: Pick<SocialConfig, 'bluesky' | 'moltbook'>): Map<string, Tool> {
  const allTools: Record<string, Tool> = {
    ...createHatTools(() => tools),
    ...statusTools,
    ...interoceptionTools,
    ...blueskyTools,
    ...decisionTools,
    ...outboxTools,
    ...moltbookReadTools,
    ...moltbookWriteTools,
    ...memoryTools,
  };
  const tools = new Map(Object.entries(allTools).filter(([, { platform }]) => !platform || settings[platform]));
  return tools;
}
