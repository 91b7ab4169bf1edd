import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon.tsx';

interface Props {
  class: string;
  summary: ComponentChildren;
  defaultOpen?: boolean;
  /** Called only while open, so that collapsed content is not rendered. */
  children(): ComponentChildren;
}

export function Disclosure({ class: className, summary, defaultOpen = false, children }: Props) {
  const [isOpen, setIsOpen] = useState(defaultOpen);
  return (
    <details open={isOpen} class={`disclosure ${className}`} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {summary}
      </summary>
      {isOpen && children()}
    </details>
  );
}
