import { z } from 'zod';

export const PluginList = z.object({
  plugins: z.array(z.object({ name: z.string(), agent: z.string(), mood: z.string().describe('Its own.') })),
});
export type PluginList = z.infer<typeof PluginList>;
