import type * as api from '../../../protocol/api/previews.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { systemAuthor } from '../../../protocol/events.ts';
import { portsPerMood } from '../../../protocol/limits.ts';
import { type Context, runInBackground } from '../../context.ts';
import { getMoodByKey, type MoodRow, requireOpenMood } from '../../moods/moods.ts';
import type { Sql } from '../../record/database.ts';
import type { Transaction } from '../../record/record.ts';
import { createWorktree, type Requester } from '../../threads/git-requests.ts';
import { requireUnlocked } from '../../threads/threads.ts';
import { getWorkspaceRef } from '../../workers/keeper.ts';
import type { Workers } from '../../workers/workers.ts';
import type { SiteResolver } from './hostnames.ts';

interface PreviewRow {
  root: number;
  slot: number;
  id: string;
  mood: number;
  repo: string | null;
  command: string;
  public: number;
  startedBy: string;
  state: api.Preview['state'];
}

const slots = Array.from({ length: portsPerMood }, (_, slot) => slot);

/** The record stores the desired previews. The full list is sent to the keeper after each change. */
export class Previews {
  readonly #context: Context;
  readonly #workers: Workers;
  readonly #sites: SiteResolver;
  readonly #show: (previews: api.Preview[]) => void;

  constructor(context: Context, workers: Workers, sites: SiteResolver, show: (previews: api.Preview[]) => void) {
    this.#context = context;
    this.#workers = workers;
    this.#sites = sites;
    this.#show = show;
  }

  list(mood: MoodRow): api.PreviewList {
    return {
      previews: this.#selectRows('WHERE root = ?', mood.root).map((row) => this.#toPreview(row)),
      ports: slots.map((slot) => ({ port: mood.firstPort + slot, url: this.#sites.buildPreviewUrl(mood, slot) })),
    };
  }

  isPublic(root: number, slot: number): boolean {
    return this.#selectRows("WHERE root = ? AND slot = ? AND public AND state != 'exited'", root, slot).length > 0;
  }

  /**
   * Starting the same command in the same Mood and repo replaces the running preview, and keeps its slot. `authorize`
   * runs in the commit, and throws if the caller lost access while the worktree was being set up.
   */
  async start(
    mood: MoodRow,
    requested: api.NewPreview,
    requester: Requester,
    authorize: (sql: Sql) => void,
  ): Promise<api.Preview> {
    const { record } = this.#context;
    const { command } = requested;
    requireOpenMood(mood);
    if (record.redactor.redactText(command) !== command) {
      throw new MagentaError(
        'bad_request',
        "A preview's command is public, and this one seems to hold a secret. Put that in an env file.",
      );
    }
    const repos = (await this.#workers.getKeeper(mood.key).request('list_repos', { mood: mood.directory })).repos.map(
      ({ name }) => name,
    );
    const repo = requested.repo ?? (repos.length === 1 ? repos[0] : undefined);
    if (repo !== undefined && !repos.includes(repo))
      throw new MagentaError('not_found', `This Mood has no repo "${repo}".`);
    if (repo !== undefined && mood.parent !== null)
      await createWorktree(this.#context, this.#workers, mood, repo, requester);

    const slot = await record.write((tx) => {
      authorize(tx);
      if (!requester.isInTurn) requireUnlocked(getMoodByKey(tx, mood.key));
      const rows = this.#selectRows('WHERE root = ?', mood.root);
      const duplicate = rows.find(
        (row) => row.mood === mood.key && row.command === command && row.repo === (repo ?? null),
      );
      const allocatedSlot =
        duplicate?.slot ?? slots.find((slot) => !rows.some((row) => row.slot === slot && row.state !== 'exited'));
      if (allocatedSlot === undefined)
        throw new MagentaError('conflict', `All ${portsPerMood} previews of this Mood are in use. Stop one.`);
      tx.append(mood.key, {
        kind: 'preview_started',
        author: requester.author,
        text: command,
        slot: allocatedSlot,
        repo,
        public: requested.public ?? false,
      });
      return allocatedSlot;
    });
    const started = this.#toPreview(this.#getRow(mood, slot));
    await this.#syncKeeper();
    return started;
  }

  async stop(mood: MoodRow, slot: number, author: string): Promise<void> {
    await this.#workers.getKeeper(mood.key).waitUntilConnected();
    await this.#context.record.write((tx) => this.#appendStopEvent(tx, this.#getRow(mood, slot), author));
    await this.#syncKeeper();
  }

  /** Resolves once the previews of these threads have ended, so that their directories can be closed or moved. */
  async stopInMoods(moods: number[], author: string): Promise<void> {
    const rows = moods.flatMap((mood) => this.#selectRows('WHERE mood = ?', mood));
    if (rows.length === 0) return;
    await this.#context.record.write((tx) => {
      for (const row of rows) this.#appendStopEvent(tx, row, author);
    });
    await this.#syncKeeper();
  }

  /** Stops each running preview for whose `startedBy` `mayRunCode` returns false. */
  stopUnauthorized(tx: Transaction, mayRunCode: (name: string) => boolean): void {
    const rows = this.#selectRows("WHERE state != 'exited'").filter(({ startedBy }) => !mayRunCode(startedBy));
    for (const row of rows) this.#appendStopEvent(tx, row, systemAuthor);
    if (rows.length > 0) tx.afterCommit(() => runInBackground(this.#context, this.#syncKeeper()));
  }

  readLog(mood: MoodRow, slot: number): Promise<api.PreviewLog> {
    return this.#workers.getKeeper(mood.key).request('read_preview_log', { id: this.#getRow(mood, slot).id });
  }

  handleKeeperConnected(): void {
    runInBackground(this.#context, this.#syncKeeper());
  }

  markReady(id: string): Promise<void> {
    return this.#handleReport(id, (tx, row) => {
      const { url } = this.#toPreview(row);
      if (row.state === 'starting')
        tx.append(row.mood, {
          kind: 'preview_ready',
          author: systemAuthor,
          text: `A preview is up at ${url}`,
          preview: id,
          url,
        });
    });
  }

  markExited(id: string, exitReason: string): Promise<void> {
    return this.#handleReport(id, (tx, row) => {
      const text = `Preview ${row.slot} has ended: ${exitReason}. \`magenta preview logs\` has its output.`;
      if (row.state !== 'exited')
        tx.append(row.mood, { kind: 'preview_ended', author: systemAuthor, text, preview: id, by: 'exit' });
    });
  }

  /** Publishes the list of previews to the status page. */
  publishStatus(): void {
    this.#show(this.#selectRows('').map((row) => this.#toPreview(row)));
  }

  async #handleReport(id: string, appendEvent: (tx: Transaction, row: PreviewRow) => void): Promise<void> {
    await this.#context.record.write((tx) => {
      for (const row of this.#selectRows('WHERE id = ?', id)) appendEvent(tx, row);
    });
    this.publishStatus();
  }

  #appendStopEvent(tx: Transaction, { mood, slot, id }: PreviewRow, author: string): void {
    tx.append(mood, {
      kind: 'preview_ended',
      author,
      text: `${author} stopped preview ${slot}.`,
      preview: id,
      by: 'stop',
    });
  }

  async #syncKeeper(): Promise<void> {
    for (const keeper of this.#workers.listKeepers()) {
      const previews = this.#selectRows("WHERE state != 'exited'")
        .filter(({ mood }) => this.#workers.getKeeper(mood) === keeper)
        .map(({ id, mood: key, repo, command, slot }) => {
          const mood = getMoodByKey(this.#context.record.sql, key);
          return { id, ...getWorkspaceRef(mood), repo: repo ?? undefined, command, port: mood.firstPort + slot };
        });
      this.#sites.setRelayPort((await keeper.link.call('sync_previews', { previews })).relay);
    }
    this.publishStatus();
  }

  #selectRows(where: string, ...parameters: (string | number)[]): PreviewRow[] {
    return this.#context.record.sql.all(`SELECT * FROM previews ${where}`, ...parameters);
  }

  #getRow({ root }: MoodRow, slot: number): PreviewRow {
    const [row] = this.#selectRows('WHERE root = ? AND slot = ?', root, slot);
    if (!row)
      throw new MagentaError('not_found', `This Mood has no preview ${slot}. \`magenta preview list\` shows them.`);
    return row;
  }

  #toPreview({ slot, mood: key, repo, command, state, startedBy, ...row }: PreviewRow): api.Preview {
    const mood = getMoodByKey(this.#context.record.sql, key);
    const url = this.#sites.buildPreviewUrl(mood, slot);
    return { slot, url, mood: mood.slug, repo: repo ?? undefined, command, public: row.public === 1, state, startedBy };
  }
}
