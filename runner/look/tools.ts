// The look tier's only file tools. Everything that they return has passed the scope and the redactor.
import { extname } from 'node:path';
import { z } from 'zod';
import { getErrorMessage } from '../../protocol/errors.ts';
import { truncateText } from '../../protocol/limits.ts';
import type { Redactor } from '../../redaction/redactor.ts';
import { findMatchingLines, type TextFile } from './ripgrep.ts';
import type { LookScope } from './scope.ts';

type Content = { type: 'text'; text: string } | { type: 'image'; data: string; mimeType: string };

/** An MCP tool. `run` never rejects. */
export interface LookTool {
  name: string;
  description: string;
  input: z.ZodObject;
  run(input: unknown): Promise<{ content: Content[]; isError?: boolean }>;
}

const maxResultCharacters = 40_000;
const maxFileCount = 200;
const maxMatchCount = 200;
const readConcurrency = 16;
const maxImageBytes = 3_500_000;
const imageTypes: Record<string, string> = {
  '.png': 'png',
  '.jpg': 'jpeg',
  '.jpeg': 'jpeg',
  '.gif': 'gif',
  '.webp': 'webp',
};

const pathSchema = z.string().optional().describe("A directory or a file. By default, the Mood's directory.");
const lineCountSchema = z.number().int().min(0).optional();

/** Formats the first `maxFileCount` files, with a hint if there are more. Stops at twice `maxResultCharacters`. */
async function formatFirstFiles<File>(files: AsyncIterable<File>, formatFile: (file: File) => string): Promise<string> {
  const sections: string[] = [];
  let length = 0;
  for await (const file of files) {
    if (sections.length === maxFileCount)
      return `${sections.join('\n')}\n(Only the first ${maxFileCount} files. Narrow the search.)`;
    sections.push(formatFile(file));
    length += sections.at(-1)?.length ?? 0;
    if (length > 2 * maxResultCharacters) break;
  }
  return sections.join('\n');
}

/** As grep prints them: "path:7:" before a match, and "path-8-" before a line of context. */
function formatExcerpt({ path, text }: TextFile, matches: number[], context: number): string {
  const allLines = text.slice(0, -1).split('\n');
  const matchingLines = new Set(matches);
  const outputLines: string[] = [];
  let nextLine = 1;
  for (const match of matches.slice(0, maxMatchCount)) {
    if (context > 0 && nextLine > 1 && match - context > nextLine) outputLines.push('--');
    const lastLine = Math.min(match + context, allLines.length);
    for (nextLine = Math.max(nextLine, match - context); nextLine <= lastLine; nextLine++)
      outputLines.push(
        [path, nextLine, truncateText(allLines[nextLine - 1] ?? '', 500)].join(matchingLines.has(nextLine) ? ':' : '-'),
      );
  }
  return outputLines.join('\n');
}

/** `scanSecrets` updates the values of `redactor`, and runs before each call. */
export function createLookTools(scope: LookScope, redactor: Redactor, scanSecrets: () => Promise<void>): LookTool[] {
  function defineTool<Input extends z.ZodObject>(
    name: string,
    description: string,
    input: Input,
    execute: (parameters: z.infer<Input>) => Promise<string | Content>,
  ): LookTool {
    async function run(parameters: unknown) {
      try {
        await scanSecrets();
        const result = await execute(input.parse(parameters));
        if (typeof result !== 'string') return { content: [result] };
        const redactedText = redactor.redactText(result);
        const text =
          redactedText.length > maxResultCharacters
            ? `${truncateText(redactedText, maxResultCharacters)}\n(Cut here. Ask for less.)`
            : redactedText;
        return { content: [{ type: 'text' as const, text: text || 'Nothing found.' }] };
      } catch (error) {
        return { content: [{ type: 'text' as const, text: getErrorMessage(error) }], isError: true };
      }
    }
    return { name, description, input, run };
  }

  /** Yields the visible files under `searchPath` that match `glob`, sorted. */
  async function* readVisibleFiles(searchPath: string | undefined, glob: string | undefined) {
    const paths = await scope.listFiles(searchPath, glob);
    for (let index = 0; index < paths.length; index += readConcurrency) {
      const read = async (path: string) => ({
        path,
        content: await scope.readVisibleFile(path).catch(() => undefined),
      });
      for (const { path, content } of await Promise.all(paths.slice(index, index + readConcurrency).map(read)))
        if (content) yield { path, content };
    }
  }

  /** Grep searches only redacted text. If raw text affected even the choice of files, a secret could be guessed. */
  async function* readRedactedTexts(searchPath: string | undefined, glob: string | undefined): AsyncIterable<TextFile> {
    for await (const { path, content } of readVisibleFiles(searchPath, glob)) {
      if (content.length === 0 || content.includes(0)) continue;
      const text = redactor
        .redactText(content.toString())
        .replace(/^\uFEFF/, '')
        .replaceAll('\r\n', '\n');
      yield { path, text: text.endsWith('\n') ? text : `${text}\n` };
    }
  }

  return [
    defineTool(
      'Read',
      'Read a text file, with line numbers, or an image.',
      z.object({
        file_path: z.string(),
        offset: lineCountSchema.describe('The first line.'),
        limit: lineCountSchema.describe('How many lines.'),
      }),
      async ({ file_path, offset = 1, limit = 2000 }) => {
        const content = await scope.readFile(file_path);
        const image = imageTypes[extname(file_path).toLowerCase()];
        if (image && content.length <= maxImageBytes)
          return { type: 'image', data: content.toString('base64'), mimeType: `image/${image}` };
        if (content.includes(0)) throw new Error(`${file_path} is not text.`);
        const firstLine = Math.max(offset, 1);
        // The whole file is redacted first, since `offset` could fall inside a secret.
        const allLines = redactor.redactText(content.toString()).split(/\r?\n/);
        const outputLines = allLines
          .slice(firstLine - 1, firstLine - 1 + limit)
          .map((line, index) => `${firstLine + index}\t${truncateText(line, 2000)}`);
        return [
          ...outputLines,
          ...(firstLine - 1 + limit < allLines.length ? [`(The file has ${allLines.length} lines.)`] : []),
        ].join('\n');
      },
    ),

    defineTool(
      'Glob',
      'List the files whose names match a pattern, such as "**/*.ts".',
      z.object({ pattern: z.string(), path: pathSchema }),
      (parameters) => formatFirstFiles(readVisibleFiles(parameters.path, parameters.pattern), (file) => file.path),
    ),

    defineTool(
      'Grep',
      "Search inside files with one of ripgrep's regular expressions.",
      z.object({
        pattern: z.string(),
        path: pathSchema,
        glob: z.string().optional().describe('Only the files that match this, such as "*.ts".'),
        output_mode: z.enum(['content', 'files_with_matches', 'count']).default('content'),
        '-i': z.boolean().optional().describe('Ignore case.'),
        '-C': z.number().int().min(0).max(200).optional().describe('Lines of context.'),
      }),
      (parameters) =>
        formatFirstFiles(
          findMatchingLines(
            readRedactedTexts(parameters.path, parameters.glob),
            parameters.pattern,
            parameters['-i'] ?? false,
          ),
          ({ file, matches }) => {
            if (parameters.output_mode === 'content') return formatExcerpt(file, matches, parameters['-C'] ?? 0);
            return parameters.output_mode === 'count' ? `${file.path}:${matches.length}` : file.path;
          },
        ),
    ),
  ];
}
