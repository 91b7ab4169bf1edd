import { useState } from 'preact/hooks';
import type { Era } from '../../protocol/api/agents.ts';
import { useApp } from '../app/app-context.ts';
import { buildPermalink, buildSearchUrl } from '../app/route.ts';
import { FormDialog, type FormValues, TextInput } from '../ui/dialog.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatCount, formatDateTime } from '../ui/format.ts';
import { useAsyncData } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';

export function Eras() {
  const { client, permissions, configVersion } = useApp();
  const { data, failure } = useAsyncData(client.eras, [configVersion.value]);
  const [isNameDialogOpen, setIsNameDialogOpen] = useState(false);

  function createEra(form: FormValues): Promise<Era> {
    // A date-time string with no offset parses as local time, so this is the user's midnight.
    const from = form.getText('from') && new Date(`${form.getText('from')}T00:00`).toISOString();
    return client.nameEra(form.getText('name'), from || undefined);
  }

  return (
    <section class="page-section memory" aria-label="Eras">
      <h2>Eras</h2>
      <div class="section-toolbar">
        <p class="hint">An era is a named period across all Moods. It lasts until the next one starts.</p>
        {permissions.value.canModerate && (
          <button type="button" class="button small" onClick={() => setIsNameDialogOpen(true)}>
            <Icon name="plus" />
            Name an era
          </button>
        )}
      </div>
      <ErrorMessage text={failure} />
      {data && (
        <ul class="listing">
          {data.eras.length === 0 && <li class="muted">No era has been named.</li>}
          {data.eras.toReversed().map((era) => (
            <li key={era.id}>
              <Disclosure
                class="period"
                summary={
                  <span>
                    <strong>{era.name}</strong> {formatDateTime(era.from)} to {era.to ? formatDateTime(era.to) : 'now'}
                  </span>
                }
              >
                {() => <EraDetails era={era} />}
              </Disclosure>
            </li>
          ))}
        </ul>
      )}
      {isNameDialogOpen && (
        <FormDialog
          title="Name an era"
          submitLabel="Name it"
          action={createEra}
          onClose={() => setIsNameDialogOpen(false)}
        >
          <TextInput name="name" label="Name" />
          <label class="labelled">
            First day, if it does not start now
            <input type="date" name="from" max="9999-12-31" />
          </label>
        </FormDialog>
      )}
    </section>
  );
}

function EraDetails({ era: { id, name, to } }: { era: Era }) {
  const { client, permissions } = useApp();
  const { data, failure } = useAsyncData(() => client.era(id), [to]);
  const [isRemoveDialogOpen, setIsRemoveDialogOpen] = useState(false);
  return (
    <>
      <ErrorMessage text={failure} />
      {data && (
        <ul>
          {data.moods.map(({ slug, title, messages, first }) => (
            <li key={slug}>
              <a class="link" dir="auto" href={buildPermalink({ mood: slug, id: first })}>
                {title}
              </a>{' '}
              <span class="hint">{formatCount(messages, 'message')}</span>
            </li>
          ))}
          <li class="hint">
            {data.authors.length > 0
              ? `By ${data.authors.map((author) => `${author.name} (${author.messages})`).join(', ')}`
              : 'Nothing was said in it.'}
          </li>
        </ul>
      )}
      <div class="section-toolbar">
        <a class="button small" href={buildSearchUrl({ q: '', era: id })}>
          <Icon name="search" />
          Search this era
        </a>
        {permissions.value.canModerate && (
          <button type="button" class="button small" onClick={() => setIsRemoveDialogOpen(true)}>
            Remove
          </button>
        )}
      </div>
      {isRemoveDialogOpen && (
        <FormDialog
          title={`Remove “${name}”?`}
          submitLabel="Remove"
          isDestructive
          action={() => client.removeEra(id)}
          onClose={() => setIsRemoveDialogOpen(false)}
        >
          <p>Only the name goes. The era before it then lasts longer.</p>
        </FormDialog>
      )}
    </>
  );
}
