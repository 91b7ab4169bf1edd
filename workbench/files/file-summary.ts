import { type FileSummary, workLimits } from '../../protocol/work/work.ts';

/** The number of `paths`, and the first `workLimits.listedFiles` of them. */
export const summarizeFiles = (paths: string[]): FileSummary => ({
  count: paths.length,
  paths: paths.slice(0, workLimits.listedFiles),
});
