import { type CallHandlers, Link } from '../../protocol/link/link.ts';
import { runnerJobs, runnerReports } from '../../protocol/link/runner.ts';

/** Control's end of the link to one agent's runner. It outlives the runner's sockets and processes. */
export class Runner {
  readonly agent: string;
  readonly link: Link<typeof runnerJobs, typeof runnerReports>;
  /** The id of the process that connected last. */
  lastInstance: string | undefined;

  constructor(agent: string, handlers: CallHandlers<typeof runnerReports>) {
    this.agent = agent;
    this.link = new Link(runnerJobs, runnerReports, handlers);
  }
}
