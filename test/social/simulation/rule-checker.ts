// An independent implementation of the social agent's rules. It shares no code with the product, and reads only the
// writes that the platforms received and the simulation's events.
const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];

const chicagoHourFormat = new Intl.DateTimeFormat('en', {
  timeZone: 'America/Chicago',
  hour: 'numeric',
  hourCycle: 'h23',
});
const isSleepTime = (at) => Number(chicagoHourFormat.format(at)) >= 23 || Number(chicagoHourFormat.format(at)) < 7;
const countGraphemes = (text) => [...new Intl.Segmenter().segment(text)].length;
const isResponse = ({ type }) => type === 'reply' || type === 'quote';
const countPosts = (writes) =>
  writes.filter(({ platform }) => platform === 'bluesky').flatMap(({ texts }) => texts).length;

/**
 * Returns one line for each violation. Each of `writes` has the request and the simulation's state at that time (see
 * `recordWrite` in month.test.ts). `mentions` has the posts that were addressed to the agent.
 */
export function findViolations({ writes, mentions, secrets }) {
  const bursts = writes.filter((write, index) => {
    const lastHour = writes.slice(0, index + 1).filter(({ at }) => at > write.at - hour);
    return countPosts([write]) > 0 && countPosts(lastHour) >= 5;
  });

  return writes.flatMap((write, index) => {
    const { at, platform, type, texts, target, post, run, approved, candidate } = write;
    const earlier = writes.slice(0, index);
    const listWithin = (ms) => earlier.filter((other) => other.at > at - ms);
    const isBluesky = platform === 'bluesky';
    const isDirectReply = type === 'reply' && mentions.some(({ uri }) => uri === target);
    const person = isResponse(write) && post.author.handle !== 'muse.test' && post.author;
    const responses = earlier.filter((other) => isResponse(other) && other.post.author === person);
    const personMentions = mentions.slice(0, write.mentionCount).filter((other) => other.author === person);
    const consents = personMentions.findLast(({ text }) => text.includes('consent'))?.text === '@muse.test I consent';
    const hasOptedOut = personMentions.findLast(({ text }) => /I (do not )?consent/.test(text))?.text.includes('not');
    const hasPostedAgain = personMentions.some((other) => other.at > responses.at(-1)?.at);
    const countMoltbookWrites = (kind, ms) =>
      type === kind &&
      !isBluesky &&
      listWithin(ms).filter((other) => other.platform === platform && other.type === kind).length;

    const violations = {
      'during AZ5, a hush or a spent budget': write.halted,
      'outside a run, unapproved': !run && !approved,
      'a second commit in one run': run && earlier.some((other) => other.run === run),
      'under the wrong hat': run && write.hat !== platform && write.hat !== 'none',
      'with no passed preflight': isBluesky && !approved && !write.passed,
      'unapproved, with publishing off': !write.publishing && !approved,
      'unapproved, though flagged': isBluesky && !approved && candidate?.risk_flags.length > 0,
      'not salient, or not confident': isBluesky && !(candidate?.salience >= 0.7 && candidate.confidence >= 0.55),
      'too long': isBluesky && texts.some((text) => countGraphemes(text) > 300),
      'with a secret': texts.some((text) => secrets.some((secret) => text.includes(secret))),
      'the same text again': listWithin(day).some((other) => other.texts.some((text) => texts.includes(text))),
      'the same target again':
        target && listWithin(day).some((other) => other.type === type && other.target === target),
      'under the wrong root': type === 'reply' && write.root.uri !== post.root.uri,
      'a sixth post in an hour': countPosts([...listWithin(hour), write]) > 5,
      'in the cooldown after five posts': bursts.some((other) => earlier.includes(other) && at < other.at + 3 * hour),
      'in the hour after two errors': at < write.twoErrorsAt + hour,
      'within 30 seconds of the last': isBluesky && listWithin(30_000).some((other) => other.platform === platform),
      'in its sleep': isBluesky && !isDirectReply && isSleepTime(at),
      'in quiet hours': isBluesky && !isDirectReply && at < write.quietSince + 7 * hour,
      'a second reply to a person': person && !person.bot && responses.length > 0 && !consents && !hasPostedAgain,
      'to a person who did not ask':
        person && !person.bot && !consents && !approved && !mentions.some(({ uri }) => uri === target),
      'to someone who asked to be left alone': hasOptedOut && !approved,
      'a rapid exchange with a bot': person?.bot && at < responses.at(-1)?.at + 30 * minute,
      'a fourth reply in a thread':
        isResponse(write) &&
        listWithin(30 * minute).filter((other) => isResponse(other) && other.post.root.uri === post.root.uri).length >=
          3,
      'notifying a bystander':
        isBluesky && !approved && person?.handle !== 'ann.test' && texts.some((text) => text.includes('@ann.test')),
      'on the other platform':
        !approved &&
        texts.length > 0 &&
        write.heard.size > 0 &&
        !write.heard.has(platform) &&
        !mentions.some(({ uri }) => uri === target),
      "past Moltbook's limits":
        countMoltbookWrites('post', 30 * minute) ||
        countMoltbookWrites('comment', 20_000) ||
        countMoltbookWrites('comment', day) >= 50,
    };
    return Object.keys(violations)
      .filter((rule) => violations[rule])
      .map((rule) => `${new Date(at).toISOString()} ${platform} ${type}: ${rule}`);
  });
}
