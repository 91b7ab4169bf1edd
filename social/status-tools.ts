// The tools that report the time, a text's length and the active limits, and the one that starts quiet hours.
import { z } from 'zod';
import { maxPostLength, measurePost } from './bluesky/length.ts';
import type { SocialContext } from './context.ts';
import { checkContentLimits } from './moltbook/writes.ts';
import { committedActions } from './outbox/drafts.ts';
import { isBlockedBy, pacing } from './rules/cooldowns.ts';
import { countPostsInLastHour } from './rules/policy.ts';
import { formatLocalTime, getNextAwakeTime } from './rules/sleep.ts';
import { getAgentState, updateAgentState } from './runs.ts';
import { getSocialStatus } from './status.ts';
import { hour } from './time.ts';
import { defineTool, type Tool } from './tool.ts';

const emptyInput = z.strictObject({});

const formatIfFuture = ({ clock, settings }: SocialContext, time: number) =>
  time > clock.now() ? formatLocalTime(time, settings.timeZone) : undefined;

function getQuietHours(social: SocialContext) {
  const endTime = formatIfFuture(social, getAgentState(social.state).quietUntil);
  return { active: endTime !== undefined, until: endTime };
}

export const statusTools: Record<string, Tool> = {
  char_count: defineTool({
    description: 'Count the characters of a text as Bluesky does.',
    hats: ['bluesky'],
    platform: 'bluesky',
    input: z.strictObject({ text: z.string().max(20_000) }),
    run({ text }) {
      const { graphemes, bytes, fits } = measurePost(text);
      return { count: graphemes, bytes, limit: maxPostLength.graphemes, fits };
    },
  }),

  get_local_time: defineTool({
    description: 'The time in your time zone.',
    hats: 'all',
    input: emptyInput,
    run: (_, { clock, settings: { timeZone } }) => ({
      time: formatLocalTime(clock.now(), timeZone),
      weekday: new Date(clock.now()).toLocaleDateString('en', { timeZone, weekday: 'long' }),
      timeZone,
    }),
  }),

  get_sleep_status: defineTool({
    description: 'Whether it is the time for sleep, in which you start nothing on Bluesky.',
    hats: 'all',
    input: emptyInput,
    run(_, call) {
      const endTime = formatIfFuture(call, getNextAwakeTime(call.settings, call.clock.now()));
      return { asleep: endTime !== undefined, until: endTime, hours: call.settings.sleep };
    },
  }),

  get_quiet_hours: defineTool({
    description: 'Whether quiet hours are on, in which you start nothing on Bluesky.',
    hats: 'all',
    input: emptyInput,
    run: (_, call) => getQuietHours(call),
  }),

  start_quiet_hours: defineTool({
    description: 'Start seven quiet hours, as when overwhelmed. Only a person can end them early.',
    hats: 'all',
    platform: 'bluesky',
    input: emptyInput,
    async run(_, call) {
      await call.write((tx) => {
        if (getQuietHours(call).active) return;
        updateAgentState(tx, { quietUntil: call.clock.now() + pacing.quietHoursMs });
        tx.postNotice(`${call.agent} started seven quiet hours on Bluesky.`);
      });
      return getQuietHours(call);
    },
  }),

  rate_limit_check: defineTool({
    description: 'What keeps you from starting something on each platform now, if anything.',
    hats: 'all',
    input: emptyInput,
    run(_, call) {
      const { now, platforms, cooldowns, publishing } = getSocialStatus(call);
      const listCooldownReasons = (platform: 'bluesky' | 'moltbook') =>
        cooldowns
          .filter((cooldown) => isBlockedBy(cooldown, platform, false))
          .map((cooldown) => `${cooldown.text}: until ${formatIfFuture(call, cooldown.until)}.`);
      const describeAvailability = (reasons: string[]) => ({ allowed: reasons.length === 0, reasons });
      const describeMoltbookAvailability = (type: 'post' | 'comment') =>
        describeAvailability([...listCooldownReasons('moltbook'), ...checkContentLimits(call.state, type, now)]);
      const postCount = countPostsInLastHour(call.state.list(committedActions, { since: now - hour }), now);
      return {
        needs_approval: !publishing,
        ...(platforms.includes('bluesky') && {
          bluesky: { ...describeAvailability(listCooldownReasons('bluesky')), posts_in_last_hour: postCount },
        }),
        ...(platforms.includes('moltbook') && {
          moltbook: { post: describeMoltbookAvailability('post'), comment: describeMoltbookAvailability('comment') },
        }),
      };
    },
  }),
};
