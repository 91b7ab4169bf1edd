import { z } from 'zod';
import { NewPreview, type Preview, PreviewSlot } from '../../../protocol/api/previews.ts';
import type { Context } from '../../context.ts';
import { defineTool, type Tool } from '../../http/tool.ts';
import { requireCallingTurn } from '../../http/tools/work.ts';
import type { Previews } from './previews.ts';

export const createPreviewTools = (context: Context, previews: Previews): Record<string, Tool> => ({
  start_preview: defineTool({
    description:
      'Run a dev server in the workbench, where people can see it. It outlasts your turn. Its link is posted once it answers.',
    access: 'use_full_tools',
    input: NewPreview.omit({ public: true }),
    run(input, caller) {
      const { mood, requester, requireActiveTurn } = requireCallingTurn(context, caller);
      return previews.start(mood, input, requester, requireActiveTurn);
    },
  }),

  list_previews: defineTool({
    description: "List this Mood's previews, each with the end of its output.",
    access: 'use_full_tools',
    input: z.object({}),
    async run(_, caller) {
      const { mood } = requireCallingTurn(context, caller);
      const appendLog = async (preview: Preview) => ({
        ...preview,
        log: (await previews.readLog(mood, preview.slot)).log.slice(-3000),
      });
      return { previews: await Promise.all(previews.list(mood).previews.map(appendLog)) };
    },
  }),

  stop_preview: defineTool({
    description: 'Stop a preview.',
    access: 'use_full_tools',
    input: z.object({ slot: PreviewSlot }),
    async run({ slot }, caller) {
      const { mood, requester } = requireCallingTurn(context, caller);
      await previews.stop(mood, slot, requester.author);
      return { stopped: slot };
    },
  }),
});
