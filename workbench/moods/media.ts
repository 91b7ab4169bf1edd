import { resolve } from 'node:path';
import { MagentaError } from '../../protocol/errors.ts';
import { isWithin } from '../../system/paths.ts';
import type { JobInput, JobResult, MoodsContext } from './context.ts';
import { getWorkspaceDirectory } from './directories.ts';

/** The file must fit in one message of the link. */
const maxMegabytes = 5;

export async function readMedia(
  context: MoodsContext,
  { mood, path }: JobInput<'read_media'>,
): JobResult<'read_media'> {
  const directory = getWorkspaceDirectory(context, { mood });
  const file = await context.fs.findRealPath(resolve(directory, path)).catch(() => undefined);
  const stats = file && isWithin(directory, file) ? await context.fs.findStats(file) : undefined;
  if (!file || !stats?.isFile())
    throw new MagentaError('not_found', `${path} is not a file under ${directory}. Put it there first.`);
  if (stats.size > maxMegabytes * 2 ** 20)
    throw new MagentaError('too_large', `${path} is over ${maxMegabytes} MB. Make it smaller.`);
  return { data: (await context.fs.readBytes(file))?.toString('base64') ?? '' };
}
