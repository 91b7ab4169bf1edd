// Secrets that are recognized by the name that they are assigned to.
import {
  abbreviatedName,
  ambiguousName,
  nameKeyword,
  passwordName,
  phraseName,
  secretName,
  tokenName,
} from '../secret-names.ts';
import { createRule, ignoreCase, joinAlternatives, type Rule } from './rule.ts';
import {
  buildQuotedValue,
  buildUnquotedValue,
  codeExpression,
  notCodeOrProse,
  notOptionProse,
  notPlaceholder,
  quotedPartial,
  quoteMark,
  randomValue,
  unquotedCharacter,
  unquotedEnd,
  unquotedPartial,
} from './value-patterns.ts';

const { raw } = String;

const createNameRule = (context: string, secret: string, partial = unquotedPartial): Rule =>
  createRule(nameKeyword, context, secret, partial);

const ansiColors = raw`(?:\x1b\[[0-9;]{0,12}[mK]){0,4}`;
const assignment = raw`${ansiColors}(?:${quoteMark}\]?|\*\*)?[ \t]{0,16}(?::=|=>|[:=])(?:\*\*)?[ \t]{0,32}`;
/** The `value` key that follows a `name` key, as in Kubernetes. */
const valueKey = raw`(?:${quoteMark})?[,\s][\s\d]{0,48}(?:${quoteMark})?[vV]alue(?:${quoteMark})?[:=][ \t]{0,8}`;
const typedAssignment = raw`(?:: ?(?:&'static )?[\w&.|<>[\] ]{1,40}| string ?)= ?`;
const setterArgument = raw`${quoteMark}(?<=(?:define|set|put|env|environ\.get)\w{0,12}\( ?["'][\w.-]{1,64}["']), ?`;
const quotedAssignment =
  joinAlternatives(assignment, valueKey, typedAssignment, setterArgument, '(?<= PASSWORD) ') + quoteMark;
const notInTernary = `(?<!\\? ["'])`;

const assignmentRules = [
  createNameRule(notInTernary + secretName + quotedAssignment, buildQuotedValue(3), quotedPartial),
  createNameRule(passwordName + assignment, notCodeOrProse + buildUnquotedValue(4)),
  // After "token:" prose is common, so a value needs a digit or 20 characters.
  createNameRule(
    tokenName + assignment,
    `${notCodeOrProse}(?=${unquotedCharacter}{0,19}[0-9]|${unquotedCharacter}{20})${buildUnquotedValue(8)}`,
  ),
  createNameRule(ambiguousName + joinAlternatives(quotedAssignment, assignment, valueKey), randomValue),
  createNameRule(raw`(?<=<[\w:.-]{0,40})${secretName}>`, raw`(?![\s[]|\$?\{)[^<\n]{3,512}(?=</)`, raw`[^<\n]{0,512}<?`),
];

/** In an environment variable, a value that looks like code or prose is a secret too. */
const environmentRules = [
  createNameRule(
    `(?:(?=[A-Z]{2}(?![a-z]))${secretName}|(?<![A-Za-z])PASS)${ansiColors}=|${secretName}${valueKey}`,
    notPlaceholder + buildUnquotedValue(4),
  ),
  createNameRule('(?<=_)KEY=', `${notPlaceholder}(?![a-z_]{1,15}${unquotedEnd})${buildUnquotedValue(4)}`),
  createNameRule(
    `${abbreviatedName}${ansiColors}=["']?`,
    raw`${notPlaceholder}(?![\^(]|\d{1,12}${unquotedEnd})${buildUnquotedValue(4)}`,
  ),
];

/** Also a test's result, a verb or the working directory, so only some values count. */
const shortPasswordName = raw`(?<![\w/$-])(?:pass|pwd?)`;
const shortNameRules = [
  createNameRule(
    notInTernary + shortPasswordName + assignment + quoteMark,
    `(?!(?:yes|no|ok|pass(?:ed)?|fail(?:ed)?)${quoteMark}|[/~#])${buildQuotedValue(1)}`,
    quotedPartial,
  ),
  createNameRule(
    shortPasswordName + assignment,
    raw`${notCodeOrProse}(?![/~]|\d{1,8}(?:[/%,.]|m?s\b))(?=\S{0,64}[A-Za-z])(?=\S{0,64}\d)${buildUnquotedValue(6)}`,
  ),
  // A connection string of ODBC or ADO.NET, in which a semicolon ends the value.
  createNameRule(
    raw`(?<=[^\s;]; ?)${ignoreCase('pwd|password')}=|(?<!\w)Pwd=`,
    joinAlternatives(
      raw`(?<=\w=)\{(?![\w.]{0,40}\})[^}\n]{1,128}\}`,
      raw`${notCodeOrProse}(?![/"'\x60\s])(?:[^;"\n]{1,128}(?=;)|[^;\s"'\x60]{1,128})`,
    ),
    raw`[^\n]{0,512}`,
  ),
];

const phraseRules = [
  // BIP 39 has 12 to 24 words of 3 to 8 letters.
  createNameRule(
    `(?:${phraseName}|${ignoreCase('seed|phrase')})(?:${assignment}(?:${quoteMark})?|(?<=--[a-z-]{4,16}) ["']?)`,
    raw`(?:(?!(?:the|and|for|are|with|your)\b)[a-z]{3,8},? {1,2}){11,23}[a-z]{3,8}\b`,
    '[a-z, ]{0,270}',
  ),
  createNameRule(
    `(?=[A-Z]{4})(?:${phraseName}|PASSPHRASE)${ansiColors}=`,
    raw`[A-Za-z]{1,24}(?: {1,2}[A-Za-z][^\s"'\x60]{0,24}){2,47}`,
    raw`[^\n]{0,1300}`,
  ),
  // An app password, as Google prints it.
  createNameRule(`${passwordName}=`, raw`[a-z]{4}(?: [a-z]{4}){3}(?![^\r\n"'])`, '[a-z ]{0,19}'),
];

/** What a file viewer prints before each line. */
const lineNumber = raw` {0,8}\d{1,7}[\t→]`;
/** The first column may be a diff's marker. */
const firstColumn = `(?:${lineNumber}|(?!${lineNumber}))(?: |[+-](?= ))`;
const blankLine = raw`\r?\n(?:${lineNumber})?[ +-]{0,64}(?=\r?\n)`;
/** The lines of a YAML block scalar: each is indented at least as far as the first. */
const blockScalar = raw`(?<=\n${firstColumn}(?<indent> {0,64}))\S[^\r\n]*(?:(?:${blankLine}){0,2}\r?\n${firstColumn}\k<indent>[^\r\n]+){0,400}`;
const yamlRule = createNameRule(
  raw`${secretName}["']?: {1,8}[|>][+\d-]{0,2} {0,8}(?:#[^\r\n]{0,80})?\r?\n${firstColumn} {0,64}`,
  raw`(?!\$\{|\{\{|\[REDACTED\])${blockScalar}`,
  raw`\S{0,10}|(?=(?<block>${blockScalar}))\k<block>[\s\d→+-]{0,256}`,
);

const option = raw`(?<=(?<![\w-])--(?:[a-z]{1,16}-){0,3}[a-z]{0,8})(?<!-(?:no|ask|skip|with|use|show|prompt|first|second|two|single)-)`;
const redisDirective = `(?:(?<=require)pass|(?<=master)auth)`;
const passwordOption = `(?:${option}${passwordName}|(?<=(?:--|(?:^|[\\n\\t→:+]|[Ss][Ee][Tt] ))[a-z]{6,7})${redisDirective}) {1,4}`;
const tokenOption = `${option}${tokenName} {1,4}`;
const optionRules = [
  createNameRule(passwordOption, notOptionProse + notCodeOrProse + buildUnquotedValue(1)),
  createNameRule(
    tokenOption,
    raw`${notOptionProse}${notCodeOrProse}(?!id=|[A-Z]{2,24}_[A-Z_]{2})(?=${unquotedCharacter}{0,19}[0-9]|${unquotedCharacter}{20})${buildUnquotedValue(8)}`,
  ),
  createNameRule(`(?:${passwordOption}|${tokenOption})["']`, buildQuotedValue(1), quotedPartial),
  // The same option in a list of arguments, as in a Compose file.
  createNameRule(
    raw`(?:${option}${passwordName}|(?<=--[a-z]{6,7})${redisDirective})["'], ?["']`,
    `(?!-)${buildQuotedValue(1)}`,
    quotedPartial,
  ),
];

const netrcSeparator = raw`\s[\s\d]{0,24}`;
const netrcEntry = raw`(?:machine \S{1,100}|default)${netrcSeparator}login \S{1,100}|machine [\w-]{1,64}\.\S{1,100}`;
const authorizationHeader = `${ignoreCase('authorization')}${assignment}["']?`;
const authenticationRules = [
  createNameRule(`(?<=(?:${netrcEntry})${netrcSeparator})password {1,8}`, raw`${notPlaceholder}\S{3,}`, raw`\S{0,128}`),
  // Docker's config.json.
  createNameRule(raw`(?<=")auth\\?": ?\\?"`, '(?![a-z]{0,32}[^A-Za-z0-9])[A-Za-z0-9+/=]{12,}', '[A-Za-z0-9+/=]{0,40}'),
  createNameRule(
    `${authorizationHeader}${ignoreCase('bearer|basic|token|bot')} {1,4}`,
    raw`[\w.~+/=-]{6,}`,
    raw`[\w.~+/=-]{0,6}`,
  ),
  createNameRule(authorizationHeader, raw`(?!${codeExpression})[\w.~+/=-]{20,}`),
];

export const nameRules: Rule[] = [
  ...assignmentRules,
  ...environmentRules,
  ...shortNameRules,
  ...phraseRules,
  yamlRule,
  ...optionRules,
  ...authenticationRules,
];
