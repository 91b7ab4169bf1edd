import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import { buildMoodUrl } from '../app/route.ts';
import { FormDialog, type FormValues, TextInput } from '../ui/dialog.tsx';

/** A button that opens the "New Mood" dialog. */
export function NewMoodButton(props: { class: string; label?: string; children: ComponentChildren }) {
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class={props.class}
        aria-label={props.label}
        title={props.label}
        onClick={() => setIsDialogOpen(true)}
      >
        {props.children}
      </button>
      {isDialogOpen && <NewMoodDialog onClose={() => setIsDialogOpen(false)} />}
    </>
  );
}

function NewMoodDialog({ onClose }: { onClose(): void }) {
  const { client, router } = useApp();
  const createMood = async (form: FormValues) =>
    router.navigate(buildMoodUrl((await client.createMood(form.getText('title'))).slug));
  return (
    <FormDialog title="New Mood" submitLabel="Create" action={createMood} onClose={onClose}>
      <p>One subject, with a directory of its own for agents to work in.</p>
      <TextInput name="title" label="Title" />
    </FormDialog>
  );
}
