// A listbox that is operated from a text input, which keeps the focus.
import type { ComponentChildren } from 'preact';
import { useId, useState } from 'preact/hooks';
import { getArrowStep } from './arrow-keys.ts';

interface Option {
  label: ComponentChildren;
  hint?: string;
}

/**
 * Returns the listbox `element` and the props for its input. The first option becomes active whenever `query` changes.
 */
export function useListbox<T extends Option>(
  label: string,
  options: T[],
  query: string,
  onSelect: (option: T) => void,
) {
  const id = useId();
  const [selection, setSelection] = useState({ query, index: 0 });
  const activeIndex = selection.query === query ? Math.min(selection.index, options.length - 1) : 0;
  const activeOption = options[activeIndex];

  /** Returns true if the listbox consumed `event`. */
  function handleKey(event: KeyboardEvent): boolean {
    const step = getArrowStep(event);
    if (!activeOption || event.isComposing || event.shiftKey || event.ctrlKey) return false;
    if (step) {
      const index = (activeIndex + step + options.length) % options.length;
      setSelection({ query, index });
      document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: 'nearest' });
    } else if (event.key === 'Enter' || event.key === 'Tab') onSelect(activeOption);
    else return false;
    event.preventDefault();
    return true;
  }

  const element = activeOption && (
    <div id={id} class="options" role="listbox" aria-label={label} onMouseDown={(event) => event.preventDefault()}>
      {options.map((option, optionIndex) => (
        // biome-ignore lint/a11y/useKeyWithClickEvents: the input keeps the focus and handles the keys.
        <div
          key={optionIndex}
          id={`${id}-${optionIndex}`}
          role="option"
          tabIndex={-1}
          aria-selected={optionIndex === activeIndex}
          onClick={() => onSelect(option)}
        >
          <bdi class="truncated">{option.label}</bdi> {option.hint && <small class="truncated">{option.hint}</small>}
        </div>
      ))}
    </div>
  );

  const inputProps = {
    'aria-autocomplete': 'list',
    'aria-controls': activeOption && id,
    'aria-activedescendant': activeOption && `${id}-${activeIndex}`,
  } as const;
  return { element, inputProps, handleKey };
}
