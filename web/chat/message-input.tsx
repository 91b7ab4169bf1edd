// The textarea for writing or editing a post: auto-sizing, autocompletion, and Enter to submit.
import type { RefObject } from 'preact';
import { useState } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import { useAsyncData } from '../ui/hooks.ts';
import { useListbox } from '../ui/listbox.tsx';
import { findTrigger } from './completion.ts';
import type { OpenMood } from './conversation.ts';
import { listSuggestions, type Suggestion } from './suggestions.ts';

export const isTouchDevice = (): boolean => matchMedia('(pointer: coarse)').matches;

/** Safari fires `compositionend` before the confirming Enter's `keydown`, which only this `keyCode` identifies. */
const imeKeyCode = 229;

interface Props {
  inputRef: RefObject<HTMLTextAreaElement | null>;
  mood: OpenMood;
  label: string;
  placeholder?: string;
  text: string;
  onTextChange(text: string): void;
  onSubmit(): void;
  onEscape(): void;
  /** Called on ArrowUp while `text` is empty. */
  onArrowUp?(): void;
}

export function MessageInput({
  inputRef,
  mood,
  label,
  placeholder,
  text,
  onTextChange,
  onSubmit,
  onEscape,
  onArrowUp,
}: Props) {
  const app = useApp();
  const [caret, setCaret] = useState<number>();
  const textBeforeCaret = caret === undefined ? '' : text.slice(0, caret);
  const trigger = findTrigger(textBeforeCaret);
  const { data } = useAsyncData(
    async () => trigger && { ...trigger, suggestions: await listSuggestions(app, mood, trigger) },
    [trigger?.kind, trigger?.query, trigger?.start],
  );
  const matches = trigger && data?.kind === trigger.kind && data.start === trigger.start ? data.suggestions : [];
  // Hide the listbox if the first match is already typed in full, so that Enter submits.
  const suggestions = matches[0]?.text.trim() === textBeforeCaret.slice(trigger?.start) ? [] : matches;
  const listbox = useListbox('Suggestions', suggestions, textBeforeCaret, insertSuggestion);

  async function insertSuggestion(selected: Suggestion): Promise<void> {
    if (!trigger) return;
    // `suggestions` may belong to an earlier query. If so, its first item selects the current query's first match.
    const isStale = data?.query !== trigger.query && selected === suggestions[0];
    const [suggestion] = isStale ? await listSuggestions(app, mood, trigger).catch(() => []) : [selected];
    if (!suggestion || inputRef.current?.value !== text || inputRef.current !== document.activeElement) return;
    inputRef.current.setSelectionRange(trigger.start, textBeforeCaret.length);
    // Unlike assigning `value`, this preserves the undo history and moves the caret.
    document.execCommand('insertText', false, suggestion.text);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === imeKeyCode) return;
    if (listbox.handleKey(event)) return;
    if (event.key === 'Escape') {
      if (suggestions.length > 0) setCaret(undefined);
      else onEscape();
    } else if (event.key === 'ArrowUp' && !text && onArrowUp) {
      event.preventDefault();
      onArrowUp();
    } else if (event.key === 'Enter' && event.ctrlKey) {
      // Browsers insert no line break for Ctrl+Enter.
      event.preventDefault();
      document.execCommand('insertLineBreak');
    } else if (event.key === 'Enter' && !event.shiftKey && !isTouchDevice()) {
      event.preventDefault();
      onSubmit();
    }
  }

  return (
    <div class="autosize" data-text={text}>
      <textarea
        {...listbox.inputProps}
        ref={inputRef}
        rows={1}
        dir="auto"
        aria-label={label}
        placeholder={placeholder}
        value={text}
        onInput={({ currentTarget }) => {
          onTextChange(currentTarget.value);
          setCaret(currentTarget.selectionStart);
        }}
        onKeyDown={onKeyDown}
        onKeyUp={({ currentTarget }) => currentTarget.selectionStart !== caret && setCaret(undefined)}
        onClick={() => setCaret(undefined)}
        onBlur={() => setCaret(undefined)}
      />
      {listbox.element}
    </div>
  );
}
