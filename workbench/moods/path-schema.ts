import { isAbsolute } from 'node:path';
import { z } from 'zod';

export const AbsolutePath = z.string().refine(isAbsolute);
