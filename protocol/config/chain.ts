import { z } from 'zod';
import { listReferences } from '../variable-references.ts';
import { createChoiceSchema, PositiveInteger } from './value-types.ts';

const isHttpUrl = (text: string): boolean => /^https?:\/\//i.test(text) && URL.canParse(text);

const ChainConfig = z.strictObject({
  rpc: z
    .string()
    .trim()
    // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the config's own syntax
    .refine((text) => text.includes('${') || isHttpUrl(text), 'expected an http or https address, or ${NAME}')
    // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the config's own syntax
    .describe("A JSON-RPC endpoint. `${NAME}` is taken from the server's environment."),
  id: PositiveInteger.default(1).describe('The chain that the endpoint must serve. 1 is Ethereum.'),
  settled: createChoiceSchema('finalized', 'safe', 'latest')
    .default('finalized')
    .describe('The newest block that is believed: finalized, safe or latest. Only the first can never change.'),
  slotSeconds: PositiveInteger.optional().describe(
    'For another chain whose blocks all fall on slots of this length. It saves calls.',
  ),
});
export type ChainConfig = z.infer<typeof ChainConfig>;

/** Top-level keys of magenta.yaml for block heights. */
export const chainConfigFields = { chain: ChainConfig.optional() };

/**
 * Lists the parts of an RPC URL that may be API keys. Short parts without a digit, such as "ethereum", are not keys.
 */
function listApiKeys({ username, password, pathname, searchParams }: URL): string[] {
  const looksLikeKey = (part: string) => part.length >= 20 || /\d/.test(part);
  return [password, ...[username, ...pathname.split('/'), ...searchParams.values()].filter(looksLikeKey)];
}

/**
 * Returns `chain` with `expand` applied to `rpc`, and the secrets to redact. An `rpc` that is not an HTTP URL becomes
 * empty.
 */
export function resolveChainConfig(
  chain: ChainConfig | undefined,
  expand: (text: string) => string,
): { chain: ChainConfig | undefined; secrets: string[] } {
  if (!chain) return { chain, secrets: [] };
  const rpc = expand(chain.rpc).trim();
  if (!isHttpUrl(rpc)) return { chain: { ...chain, rpc: '' }, secrets: [] };
  const variableValues = listReferences(chain.rpc)
    .map(expand)
    .filter((value) => !isHttpUrl(value));
  return { chain: { ...chain, rpc }, secrets: [...variableValues, ...listApiKeys(new URL(rpc))].filter(Boolean) };
}
