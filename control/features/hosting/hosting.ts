import { posix } from 'node:path';
import type { WebSocket } from 'ws';
import type { HostReport, ServerStatus } from '../../../protocol/api/status.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import type { EventKind } from '../../../protocol/events.ts';
import { hostJobs, hostReports, type SlugDestination, type SshAccessState } from '../../../protocol/link/host.ts';
import { Link } from '../../../protocol/link/link.ts';
import { listBannedNames } from '../../access/moderation-state.ts';
import { listGenerations } from '../../access/workbench-keys.ts';
import type { Context } from '../../context.ts';
import { getMoodByKey, getMoodDirectory, type MoodRow } from '../../moods/moods.ts';
import type { CommittedEvent } from '../../record/record.ts';
import { listRunningTurns } from '../../record/turns.ts';

type PublishedStatus = Pick<ServerStatus, 'previews' | 'lastBackup'>;

const emptyReport: HostReport = { containers: [], disks: [], problems: [] };
const slugChangingKinds: EventKind[] = ['mood_created', 'mood_renamed', 'thread_moved'];

/** Control's end of the link to the host worker, and the status data that is not in the record. */
export class Hosting {
  readonly link = new Link(hostJobs, hostReports, {
    status_changed: (report) => {
      this.#report = report;
      this.notifyListeners();
    },
  });
  readonly #context: Context;
  readonly #isHosted: boolean;
  readonly #listeners = new Set<() => void>();
  #report = emptyReport;
  #published: PublishedStatus = { previews: [] };

  /** `isHosted` is false when embedded, where no host worker ever connects. */
  constructor(context: Context, isHosted: boolean) {
    this.#context = context;
    this.#isHosted = isHosted;
    context.record.subscribe((entries) => this.#handleCommit(entries));
  }

  /** Omits the host worker's last report while it is offline. */
  get reportedStatus(): HostReport & PublishedStatus {
    return { ...(this.link.online ? this.#report : emptyReport), ...this.#published };
  }

  get busyAgents(): string[] {
    return [...new Set(listRunningTurns(this.#context.record.sql).map(({ agent }) => agent))];
  }

  connect(socket: WebSocket): void {
    this.link.attach(socket);
    socket.on('close', () => {
      if (!this.link.online) this.link.reset('The host worker disconnected.');
    });
    this.publishAccess();
    this.link.cast('set_busy_agents', { agents: this.busyAgents });
    this.#sendMoods();
  }

  /** Sends the bans and the key generations to the host worker, if it is connected. */
  publishAccess(): void {
    if (this.link.online) this.link.cast('set_ssh_access', this.#readAccess());
  }

  /** Resolves once the host worker has closed SSH to everyone who is banned. Rejects if it is offline or fails. */
  async confirmAccess(): Promise<void> {
    if (!this.#isHosted) return;
    if (!this.link.online) throw new MagentaError('worker_offline', 'The host worker is not connected.');
    await this.link.call('set_ssh_access', this.#readAccess());
  }

  updateStatus(changes: Partial<PublishedStatus>): void {
    this.#published = { ...this.#published, ...changes };
    this.notifyListeners();
  }

  /** Notifies the listeners that the status may have changed. */
  notifyListeners(): void {
    for (const listener of this.#listeners) listener();
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  close(): void {
    this.#listeners.clear();
    this.link.reset('Control is stopping.');
  }

  #readAccess(): SshAccessState {
    const { sql } = this.#context.record;
    // An external account has no access to the host.
    return {
      banned: listBannedNames(sql).filter((name) => !name.endsWith(this.#context.externalAccounts.nameSuffix)),
      generations: listGenerations(sql),
    };
  }

  #handleCommit(entries: CommittedEvent[]): void {
    const turnEvents = entries.filter(({ event }) => event.kind === 'turn_started' || event.kind === 'turn_ended');
    if (turnEvents.length > 0) this.notifyListeners();
    if (!this.link.online) return;
    if (entries.some(({ event }) => slugChangingKinds.includes(event.kind))) this.#sendMoods();
    if (turnEvents.length > 0) this.link.cast('set_busy_agents', { agents: this.busyAgents });
    for (const { mood } of turnEvents.filter(({ event }) => event.kind === 'turn_ended')) {
      this.link.cast('repair_permissions', { directory: getMoodByKey(this.#context.record.sql, mood).directory });
    }
  }

  #sendMoods(): void {
    const context = this.#context;
    const rows = context.record.sql.all<MoodRow & { alias: string; rootSlug: string; rootPort: number }>(
      `SELECT m.*, s.slug AS alias, r.slug AS rootSlug, r.firstPort AS rootPort
       FROM slugs s JOIN moods m ON m.key = s.mood JOIN moods r ON r.key = m.root`,
    );
    const destinations = rows.map(
      (row): SlugDestination => ({
        slug: row.alias,
        directory: posix.relative(context.moodsDirectory, getMoodDirectory(context, row)),
        root: row.rootSlug,
        firstPort: row.rootPort,
      }),
    );
    this.link.cast('set_destinations', { destinations });
  }
}
