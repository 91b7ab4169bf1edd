// Emoji search. Import this module dynamically: its data is as large as the rest of the page's own code.
import { gemoji } from 'gemoji';
import { findBestMatches } from '../ui/text-matching.ts';

export const findEmoji = (query: string, limit: number): { emoji: string; name: string }[] =>
  findBestMatches(
    gemoji,
    query.replaceAll(' ', '_'),
    ({ names, tags }) => [...names, ...tags.map((tag) => ` ${tag}`)],
    limit,
  ).map(({ emoji, names, description }) => ({
    emoji,
    name: names.find((name) => name.includes(query)) ?? names[0] ?? description,
  }));
