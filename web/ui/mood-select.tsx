import { useApp } from '../app/app-context.ts';

interface Props {
  slug: string | undefined;
  /** `slug` is undefined when "In all Moods" is selected. */
  onChange(slug: string | undefined): void;
}

export const MoodSelect = ({ slug, onChange }: Props) => (
  <select aria-label="Mood" value={slug ?? ''} onChange={(event) => onChange(event.currentTarget.value || undefined)}>
    <option value="">In all Moods</option>
    {useApp()
      .moods.all.value.toSorted((a, b) => a.slug.localeCompare(b.slug))
      .map((mood) => (
        <option key={mood.key} value={mood.slug}>
          {mood.thread ? `› ${mood.title}` : mood.title}
        </option>
      ))}
  </select>
);
