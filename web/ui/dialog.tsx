import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { getArrowStep } from './arrow-keys.ts';
import { ErrorMessage } from './fallbacks.tsx';
import { useAction } from './hooks.ts';
import { Icon, IconButton, type IconName } from './icon.tsx';

interface DialogProps {
  title: string;
  /** A `form` or `reading` dialog may contain unsaved input, so a backdrop click does not close it. */
  variant: 'form' | 'reading' | 'picker' | 'menu';
  /** The button that the dialog is positioned next to. */
  anchor?: HTMLElement;
  onClose(): void;
  children: ComponentChildren;
}

function positionDialog(dialog: HTMLElement, anchor: HTMLElement): void {
  const { top, bottom, right } = anchor.getBoundingClientRect();
  const fitsBelow = bottom + dialog.offsetHeight + 12 < innerHeight;
  dialog.style.setProperty('--top', `${fitsBelow ? bottom + 4 : Math.max(8, top - dialog.offsetHeight - 4)}px`);
  dialog.style.setProperty('--left', `${Math.max(8, right - dialog.offsetWidth)}px`);
}

/** A modal dialog that is open while mounted. The browser traps focus in it and restores focus when it closes. */
export function Dialog({ title, variant, anchor, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current as HTMLDialogElement;
    dialog.onclose = onClose;
    dialog.onclick = ({ target }) =>
      void ((variant === 'picker' || variant === 'menu') && target === dialog && onClose());
    dialog.showModal();
    if (anchor) positionDialog(dialog, anchor);
    return () => {
      dialog.onclose = null;
      dialog.close();
    };
  }, []);
  return (
    <dialog ref={ref} class={variant} aria-label={title}>
      <div>{children}</div>
    </dialog>
  );
}

export const ReadingDialog = ({ title, onClose, children }: Pick<DialogProps, 'title' | 'onClose' | 'children'>) => (
  <Dialog title={title} variant="reading" onClose={onClose}>
    <header>
      <h2>{title}</h2>
      <IconButton icon="close" label="Close" onClick={onClose} />
    </header>
    {children}
  </Dialog>
);

export interface FormValues {
  getText(name: string): string;
  isChecked(name: string): boolean;
}

export function readFormValues(form: HTMLFormElement): FormValues {
  const data = new FormData(form);
  return { getText: (name) => `${data.get(name) ?? ''}`, isChecked: (name) => data.has(name) };
}

interface FormDialogProps extends Pick<DialogProps, 'title' | 'onClose' | 'children'> {
  submitLabel: string;
  isDestructive?: boolean;
  /** Shown while a slow `action` runs. Closing the dialog does not cancel the request. */
  pendingContent?: ComponentChildren;
  /** The dialog closes when this resolves, unless the result is `'keep-open'`. */
  action(values: FormValues): Promise<unknown>;
}

export function FormDialog({
  title,
  submitLabel,
  isDestructive,
  pendingContent,
  action,
  onClose,
  children,
}: FormDialogProps) {
  const { busy, failure, run } = useAction();
  const form = useRef<HTMLFormElement>(null);

  function onSubmit(event: Event): void {
    event.preventDefault();
    if (busy || !form.current) return;
    const values = readFormValues(form.current);
    void run(async () => {
      const result = await action(values);
      if (result !== 'keep-open' && form.current) onClose();
    });
  }

  return (
    <Dialog title={title} variant="form" onClose={onClose}>
      <form ref={form} onSubmit={onSubmit}>
        <h2>{title}</h2>
        {children}
        <ErrorMessage text={failure} />
        {busy && pendingContent && (
          <div class="waiting" role="status">
            <span class="pulse" />
            {pendingContent}
          </div>
        )}
        <div class="buttons">
          <button type="button" class="button" onClick={onClose}>
            {busy && pendingContent ? 'Hide' : 'Cancel'}
          </button>
          <button type="submit" class={isDestructive ? 'button destructive' : 'button primary'} aria-disabled={busy}>
            {submitLabel}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

interface TextInputProps {
  name: string;
  label: string;
  defaultValue?: string;
  placeholder?: string;
  optional?: boolean;
  /** Disables autocapitalization and spell checking, for commands and URLs. */
  isVerbatim?: boolean;
}

export const TextInput = ({ name, label, defaultValue, placeholder, optional, isVerbatim }: TextInputProps) => (
  <label class="labelled">
    {label}
    <input
      name={name}
      required={!optional}
      autocomplete="off"
      autocapitalize={isVerbatim ? 'off' : undefined}
      spellcheck={!isVerbatim}
      defaultValue={defaultValue}
      placeholder={placeholder}
    />
  </label>
);

export const Checkbox = (props: { name: string; label: string; hint?: string; defaultChecked?: boolean }) => (
  <label class="checkbox">
    <input type="checkbox" name={props.name} defaultChecked={props.defaultChecked} />
    <span>
      {props.label} {props.hint && <small>{props.hint}</small>}
    </span>
  </label>
);

export interface MenuItem {
  icon: IconName;
  label: string;
  isDestructive?: boolean;
  onSelect(): unknown;
}

interface MenuProps extends Pick<DialogProps, 'title' | 'anchor' | 'onClose'> {
  items: (MenuItem | false | undefined)[];
  /** Text below the items. */
  footnote?: string;
  children?: ComponentChildren;
}

function moveFocus(event: KeyboardEvent): void {
  const step = getArrowStep(event);
  if (!step) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll('button')];
  buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + step) % buttons.length)?.focus();
}

/** A menu, positioned next to `anchor` on a desktop and at the bottom of the screen on a phone. */
export const Menu = ({ items, footnote, children, ...dialogProps }: MenuProps) => (
  <Dialog {...dialogProps} variant="menu">
    <div role="menu" aria-label={dialogProps.title} onKeyDown={moveFocus}>
      {children}
      {items.map(
        (item) =>
          item && (
            <button
              key={item.label}
              type="button"
              role="menuitem"
              class={item.isDestructive ? 'menu-item destructive' : 'menu-item'}
              onClick={() => {
                dialogProps.onClose();
                item.onSelect();
              }}
            >
              <Icon name={item.icon} />
              {item.label}
            </button>
          ),
      )}
    </div>
    {footnote && <p class="note">{footnote}</p>}
  </Dialog>
);
