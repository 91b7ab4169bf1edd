/** Fixed limits. The rates that an operator can change are in the config. */
export const limits = {
  postCharacters: 20_000,
  titleCharacters: 200,
  toolResultCharacters: 20_000,
  /** One block of an agent's reply or thinking. */
  agentTextCharacters: 200_000,
  searchCharacters: 500,
  eventsPerPage: 1000,
  /** Each Mood is allocated `portsPerMood` ports. */
  moods: 5000,
  threads: 50_000,
  attachments: 10,
  mediaBytes: 25 * 1024 * 1024,
  imagePixels: 100_000_000,
  reactionsPerMessage: 50,
  threadDepth: 12,
  readers: 10_000,
  /** Buffered bytes above which a live subscriber is disconnected. */
  readerBacklogBytes: 4 * 1024 * 1024,
  /** After escaping, this still fits MediaWiki's page limit of 2 MB. */
  deployLogBytes: 300_000,
  /** A live subscriber sends only pongs, and this allows over five days of them. */
  readerSentBytes: 64 * 1024,
  loginLinkMinutes: 15,
} as const;

/** If the record's directory has a file of this name, control starts with AZ5 on. The file holds the reason. */
export const az5File = 'az5';

export const portsPerMood = 10;

/** Returns the first `maxLength` code points of `text`. */
export function truncateText(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  let endIndex = 0;
  for (let codePointCount = 0; codePointCount < maxLength && endIndex < text.length; codePointCount++)
    endIndex += (text.codePointAt(endIndex) ?? 0) > 0xffff ? 2 : 1;
  return text.slice(0, endIndex);
}
