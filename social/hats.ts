// The hat decides which tools are listed, and which are accepted.
import { z } from 'zod';
import { Hat } from '../protocol/social/api.ts';
import type { SocialContext } from './context.ts';
import { getAgentState, updateAgentState } from './runs.ts';
import { defineTool, RefusalError, type Tool } from './tool.ts';

const hatPurposes = {
  bluesky: 'Reading and posting on Bluesky, among people.',
  moltbook: 'Reading and posting on Moltbook, among agents.',
  maintenance: 'Tending memory and context. No engagement.',
  idle: 'Only observing, for rest or recovery.',
};

export const isToolInHat = ({ hats }: Tool, hat: Hat): boolean =>
  hat === 'none' || hats === 'all' || hats.includes(hat);

export const listToolsInHat = (tools: Map<string, Tool>, hat: Hat): [string, Tool][] =>
  [...tools].filter(([, tool]) => isToolInHat(tool, hat));

/** Omits the hat of a platform that is not configured. */
const listAvailableHats = ({ settings }: SocialContext) =>
  Hat.exclude(['none']).options.filter((hat) => (hat !== 'bluesky' && hat !== 'moltbook') || settings[hat]);

/** `getAllTools` returns every tool, including the ones created here. */
export function createHatTools(getAllTools: () => Map<string, Tool>): Record<string, Tool> {
  const describeHat = (hat: Hat) => ({ hat, toolbelt: listToolsInHat(getAllTools(), hat).map(([name]) => name) });
  const switchHat = async ({ write }: SocialContext, hat: Hat) =>
    describeHat((await write((tx) => updateAgentState(tx, { hat }))).hat);
  return {
    switch_hat: defineTool({
      description: 'Put on a hat, which changes the tools that you have.',
      hats: 'all',
      input: z.strictObject({ hat: Hat.exclude(['none']) }),
      run({ hat }, call) {
        if (!listAvailableHats(call).includes(hat)) throw new RefusalError(`Your team has not set up ${hat}.`);
        return switchHat(call, hat);
      },
    }),
    clear_hat: defineTool({
      description: 'Take off your hat, which gives you every tool.',
      hats: 'all',
      input: z.strictObject({}),
      run: (_, call) => switchHat(call, 'none'),
    }),
    get_current_hat: defineTool({
      description: 'Your hat and its tools.',
      hats: 'all',
      input: z.strictObject({}),
      run: (_, { state }) => describeHat(getAgentState(state).hat),
    }),
    list_available_hats: defineTool({
      description: 'Each hat, with what it is for and its tools.',
      hats: 'all',
      input: z.strictObject({}),
      run: (_, call) => ({
        hats: listAvailableHats(call).map((hat) => ({ ...describeHat(hat), purpose: hatPurposes[hat] })),
      }),
    }),
  };
}
