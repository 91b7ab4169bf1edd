import { archiveTools } from './archive-tools.ts';
import { blockTools } from './block-tools.ts';
import { contextTools } from './context-tools.ts';
import { introspectionTools } from './hypercontext.ts';

export const memoryTools = { ...blockTools, ...archiveTools, ...contextTools, ...introspectionTools };
