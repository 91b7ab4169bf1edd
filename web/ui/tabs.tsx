interface Props<Value> {
  /** The accessible name of the group. */
  label: string;
  /** A `false` entry is skipped. */
  options: ([value: Value, label: string] | false)[];
  selected: Value;
}

/** Links to the tabs of one page. */
export const Tabs = <Value,>({
  label,
  options,
  selected,
  buildUrl,
}: Props<Value> & { buildUrl(value: Value): string }) => (
  <nav class="tabs" aria-label={label}>
    {options
      .filter((option) => !!option)
      .map(([value, text]) => (
        <a key={`${value}`} href={buildUrl(value)} aria-current={value === selected ? 'page' : undefined}>
          {text}
        </a>
      ))}
  </nav>
);

/** Toggle buttons, of which the one for `selected` is pressed. */
export const SegmentedControl = <Value,>({
  label,
  options,
  selected,
  onSelect,
}: Props<Value> & { onSelect(value: Value): void }) => (
  <fieldset class="segments" aria-label={label}>
    {options
      .filter((option) => !!option)
      .map(([value, text]) => (
        <button key={`${value}`} type="button" aria-pressed={value === selected} onClick={() => onSelect(value)}>
          {text}
        </button>
      ))}
  </fieldset>
);
