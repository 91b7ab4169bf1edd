import { Platform, type SocialStatus } from '../protocol/social/api.ts';
import type { SocialContext } from './context.ts';
import { listPressures } from './interoception/schedule.ts';
import { findPostingStopReason } from './moltbook/challenge.ts';
import { checkContentLimits } from './moltbook/writes.ts';
import { drafts } from './outbox/drafts.ts';
import { listActiveCooldowns } from './rules/cooldowns.ts';
import { getAgentState } from './runs.ts';

export function getSocialStatus({
  agent,
  getMoodSlug: mood,
  state,
  settings,
  clock,
  findHaltReason,
}: SocialContext): SocialStatus {
  const now = clock.now();
  const agentState = getAgentState(state);
  const { hat, running, publishing, trouble } = agentState;
  const platforms = Platform.options.filter((platform) => settings[platform]);
  return {
    agent,
    mood: mood(),
    now,
    platforms,
    timeZone: settings.timeZone,
    hat,
    running,
    publishing,
    halted: findHaltReason(),
    trouble,
    pressures: listPressures(state, settings, now),
    cooldowns: listActiveCooldowns(settings, agentState, now).filter((cooldown) =>
      cooldown.platforms.some((platform) => platforms.includes(platform)),
    ),
    moltbookLimits: [
      ...new Set([...checkContentLimits(state, 'post', now), ...checkContentLimits(state, 'comment', now)]),
    ],
    moltbookStopped: !!findPostingStopReason(state),
    awaiting: state.count(drafts, { tags: ['awaiting'] }),
  };
}
