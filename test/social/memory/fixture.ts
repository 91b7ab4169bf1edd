import { startSocialAgent } from '../../support/social/social.ts';

export async function startMemoryFixture() {
  const agent = await startSocialAgent();
  const run = await agent.startRun('maintenance');
  const editBlock = (operation, extraInput) =>
    run.call('edit_core_block', { block_label: 'humans', operation, ...extraInput });
  const viewBlock = async (extraInput) =>
    (await run.call('view_core_block', { block_label: 'humans', ...extraInput })).content;
  return { agent, run, editBlock, viewBlock };
}
