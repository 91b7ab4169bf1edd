import type { AppStore } from '../app/app-store.ts';
import { acceptsPosts, sortByLastActivity } from '../app/mood-list.ts';
import { buildMoodUrl } from '../app/route.ts';
import { findBestMatches } from '../ui/text-matching.ts';
import { listCommands, type Trigger } from './completion.ts';
import type { OpenMood } from './conversation.ts';

export interface Suggestion {
  label: string;
  hint?: string;
  /** The text that replaces the trigger. */
  text: string;
}

const maxSuggestions = 8;
const compactHint = "Shorten the agent's session, keeping what you say next";

export async function listSuggestions(app: AppStore, mood: OpenMood, { kind, query }: Trigger): Promise<Suggestion[]> {
  const members = (app.me.value?.members ?? []).filter(
    ({ is }) => is === 'person' || app.permissions.value.canWakeAgents,
  );
  switch (kind) {
    case 'name': {
      const otherMembers = members
        .filter(({ name }) => name !== app.userName.value)
        .toSorted((a, b) => a.is.localeCompare(b.is));
      return findBestMatches(otherMembers, query, ({ name }) => [name], maxSuggestions).map(({ name, is }) => ({
        label: `@${name}`,
        hint: is === 'agent' ? is : undefined,
        text: `@${name} `,
      }));
    }
    case 'emoji': {
      const { findEmoji } = await import('./emoji.ts');
      return findEmoji(query, maxSuggestions).map(({ emoji, name }) => ({
        label: `${emoji} :${name}:`,
        text: `${emoji} `,
      }));
    }
    case 'title': {
      const { titles } = await app.searchWikiTitles(query);
      return titles.slice(0, maxSuggestions).map((title) => ({ label: title, text: `[[${title}]] ` }));
    }
    case 'mood': {
      const openMoods = sortByLastActivity(app.moods.all.value.filter(acceptsPosts));
      // A numeric query, as in "#12", usually refers to an issue, so suggest no Mood.
      return findBestMatches(
        /^\d+$/.test(query) ? [] : openMoods,
        query,
        ({ title, slug }) => [title, slug],
        maxSuggestions,
      ).map(({ title, slug }) => ({ label: title, hint: `#${slug}`, text: `[#${slug}](${buildMoodUrl(slug)}) ` }));
    }
    case 'compact':
      return 'compact'.startsWith(query) ? [{ label: '/compact', hint: compactHint, text: '/compact ' }] : [];
    case 'command': {
      const pageCommands = listCommands(app.permissions.value, !!mood.thread).map(
        ({ name, argumentName, description }) => ({
          label: `/${name} ${argumentName ? `‹${argumentName}›` : ''}`.trim(),
          hint: description,
          text: `/${name} `,
        }),
      );
      const compactCommands = members
        .filter(({ is }) => is === 'agent')
        .map(({ name }) => ({ label: `/compact @${name}`, hint: compactHint, text: `@${name} /compact ` }));
      return [...pageCommands, ...compactCommands].filter(({ label }) => label.startsWith(`/${query}`));
    }
  }
}
