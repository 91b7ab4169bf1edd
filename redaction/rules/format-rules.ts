// Secrets that are recognized by their own format: prefixed tokens, JWTs and PEM keys.
import { createRule, joinAlternatives, type Rule } from './rule.ts';
import { notSlug } from './value-patterns.ts';

const { raw } = String;

const pemLabel = '[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----';
/** Lines of base64, with up to 120 characters between them for headers, line numbers and escaped line ends. */
const pemLines = '(?:(?:(?!-----END )[^]){0,120}?[A-Za-z0-9+/=]{20,4096}){0,400}';
const wrappedBase64 = raw`[A-Za-z0-9+/=]*(?:\r?\n[ \t]{0,16}[A-Za-z0-9+/=]{20,4096}){0,400}`;
/** Does not match where another JWT could start. */
const jwtHeaderCharacter = raw`(?:(?![_-]eyJ)[\w-])`;
/** The start of a word, also after a backslash escape, a percent escape or an ANSI color. */
const wordStart = raw`(?<=^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{1,12}m)`;

/** `body` and `partial` follow one of `prefixes`. */
const tokenFormats = [
  {
    // Anthropic and OpenAI, GitHub, GitLab, Slack, Stripe, npm, PyPI, Hugging Face, Google, and others; then Magenta's.
    prefixes: (
      'sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xoxr- xoxs- xapp- sk_live_ sk_test_ rk_live_ ' +
      'whsec_ pypi-AgE AIza GOCSPX- ya29. dop_v1_ shpat_ lin_api_ tskey- moltbook_ AGE-SECRET-KEY- mgt_'
    ).split(' '),
    body: raw`${notSlug}[\w-]{16,}`,
    partial: raw`[\w-]{0,420}`,
  },
  { prefixes: ['npm_', 'hf_', 'gsk_', 'xai-'], body: '[A-Za-z0-9]{30,}', partial: '[A-Za-z0-9]{0,30}' },
  { prefixes: ['AKIA', 'ASIA'], body: '[A-Z0-9]{16,}', partial: '[A-Z0-9]{0,16}' },
  {
    prefixes: ['eyJ', 'SG.'],
    body: raw`${jwtHeaderCharacter}{8,1024}\.[\w-]{8,8192}\.[\w-]*`,
    partial: raw`${jwtHeaderCharacter}{0,1024}(?:\.[\w-]{0,8192})?`,
  },
  {
    // A PEM file in base64, as in a kubeconfig.
    prefixes: ['', 'RSA ', 'DSA ', 'EC ', 'OPENSSH ', 'ENCRYPTED ', 'PGP '].map((keyType) =>
      btoa(`-----BEGIN ${keyType}PRIVATE KEY`).slice(0, 28),
    ),
    body: wrappedBase64,
    partial: raw`(?=(${wrappedBase64}))\1\s{1,18}[A-Za-z0-9+/=]{0,20}`,
  },
];

const joinLiterals = (literals: string[]): string => joinAlternatives(...literals.map(RegExp.escape));
const trigger = new RegExp(joinLiterals([...tokenFormats.flatMap(({ prefixes }) => prefixes), '-----BEGIN ']), 'g');

export const formatRules: Rule[] = [
  ...tokenFormats.map(({ prefixes, body, partial }) => ({
    ...createRule(trigger, wordStart, joinLiterals(prefixes) + body, joinLiterals(prefixes) + partial, prefixes),
    boundary: new RegExp(wordStart, 'y'),
  })),
  createRule(
    trigger,
    '',
    `-----BEGIN ${pemLabel}${pemLines}(?:[^]{0,120}?-----END ${pemLabel})?`,
    `-----BEGIN (?:[A-Z0-9 -]{0,70}|${pemLabel}(?=(${pemLines}))\\1[^]{0,200})`,
    ['-----BEGIN '],
  ),
];
