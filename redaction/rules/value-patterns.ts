// Regular expression sources that match a value, and that distinguish it from code, prose and placeholders.
import { ignoreCase, joinAlternatives } from './rule.ts';

const { raw } = String;

export const quoteMark = raw`\\?["'\x60]`;
export const unquotedCharacter = raw`[^\s"'\x60]`;
export const unquotedEnd = `(?!${unquotedCharacter})`;
/** A quote mark that is part of a value. A closing one is followed by white space or a delimiter. */
const embeddedQuote = raw`["'\x60](?=["']?[\w#$%&*@!^~-])`;

/** Matches an unquoted value of at least `minLength` characters. */
export const buildUnquotedValue = (minLength: number): string =>
  `(?=${unquotedCharacter}(?:${unquotedCharacter}|${embeddedQuote}){${minLength - 1}})` +
  `${unquotedCharacter}+(?:${embeddedQuote}${unquotedCharacter}*){0,16}`;

/** All that the lookaheads of this file read: a value, and the start of what follows it on its line. */
export const unquotedPartial = raw`(?:${unquotedCharacter}\S{0,512})?[ \t]{0,2}`;

/** Matches what follows an opening quote: in JSON inside a JSON string, or in one of the three kinds of quotes. */
const buildQuotedContent = (quantifier: string): string =>
  joinAlternatives(
    raw`(?<=\\")[^"\\\n]${quantifier}`,
    ...['"', "'", '`'].map((quote) => {
      // The shell's '\'', the doubled quote of SQL and YAML, and an unescaped quote inside a word.
      const escapedQuote = raw`${quote}\\${quote}${quote}|${quote}{2}(?=[^\s${quote}])|${quote}(?=[A-Za-z0-9])`;
      return raw`(?<=[^\\]${quote})(?!${quote})(?:[^${quote}\\\n]|\\[^\n]|${escapedQuote})${quantifier}`;
    }),
  );
export const quotedPartial = raw`(?:${buildQuotedContent('{0,4096}')})?(?:\\|["'\x60]\\?["'\x60]?)?`;

const slugWord = raw`(?:[A-Z]?[a-z]{1,20}\d{0,5}|\d{1,6})`;
export const notSlug = raw`(?!${slugWord}(?:[-_]${slugWord}){0,16}(?![\w-]))`;

export const variableReference = raw`\$(?:[{(]|(?:[A-Z_][A-Z\d_]{0,64}|[a-z_]{1,32}(?:[A-Z][a-z]{2,16}){0,4})(?:[\s"'\x60,;:)}\]/\\[.&-]|$))`;
const placeholder = raw`[=>\\…]|\*{3}|\.{3}|[<{[(*%]{1,3}[A-Za-z_.-]{0,48}(?:[\s"'\x60,;:(|>}\])%]|$)`;
export const notPlaceholder = `(?!${variableReference}|${placeholder})`;

const proseWord = '[A-Z]?[a-z]{1,24}';
const keyword = ignoreCase(
  'uint8array|buffer|string|number|boolean|true|false|null|none|undefined|await|async|function|required|optional',
);
const functionCall = raw`[A-Za-z_$][\w.?$]{0,60}[(<[](?:[A-Za-z_.(]{0,60}${unquotedEnd}|${unquotedCharacter}{0,100}(?:[)\]>,;:{]${unquotedEnd}|["'\x60]))`;
const memberName = raw`[A-Za-z_](?:[A-Za-z_]|\d{1,3}(?![A-Za-z\d])){0,48}(?:\(\))?`;
const propertyAccess = raw`${memberName}(?:\??\.${memberName}){1,4}!?`;
const filePath = raw`(?:~|\.{1,2})?(?:/[A-Za-z._-][a-z._-]{0,32}\d?){2,8}`;
/** A variable that is named for its content: password, hashedPassword, new_password, DB_PASSWORD. */
const secretVariable = `(?:[a-z_]{1,24}_|[a-z]{1,24}(?:[A-Z][a-z]{1,16}){0,2}(?=[A-Z])|[A-Z_]{1,32}_)?${ignoreCase('pass(?:word|wd|phrase)?|pwd|secret|token|key|hash')}`;
/** After a space, an identifier that ends a list or a statement, or is a type; or an argument in snake case. */
const operand = raw`(?<= )[A-Za-z_]{1,48}(?:\)|[,;](?:[\r\n]|$)| [}=|?])|[a-z]{1,24}_[a-z\d_]{1,48}[,)]`;
/** A Python string with a prefix, such as f"…" or b'…'. */
const prefixedString = `[bfru]{1,2}["'][{$]`;
export const codeExpression = joinAlternatives(
  ':',
  functionCall,
  operand,
  prefixedString,
  raw`${joinAlternatives(keyword, propertyAccess, secretVariable, filePath)}(?:[\s"'\x60,;:)|[\]}]|$)`,
);
/** After a colon, a word that is followed by more words, or a contraction. */
const prose = raw`(?<=:(?:\*\*)?[ \t]{1,32})(?:${proseWord}(?:'[a-z]{1,2}(?:[\s.,]|$)|,? [A-Za-z])|I'[a-z])`;
export const notCodeOrProse = `${notPlaceholder}(?!${codeExpression}|${prose})`;

/** Letters alternate with digits, or lower case with upper case, as in no word. */
const mixedCharacters = raw`\d[A-Za-z]${unquotedCharacter}{0,40}?\d|(?:[a-z]{1,3}[A-Z]{1,3}){4}`;
export const hasMixedCharacters = `(?=${unquotedCharacter}{0,40}?(?:${mixedCharacters}))`;
export const randomValue = `${notPlaceholder}(?!${functionCall}|${propertyAccess}${unquotedEnd})${hasMixedCharacters}${buildUnquotedValue(16)}`;

const version = raw`(?:[\^~]|[<>]=?)?\d{1,4}\.\d{1,4}\.[\dx]{1,4}(?:-[a-z]{1,8}[.\d]{0,8})?`;
const uiMessage = `(?=[A-Za-z ]{0,60}(?:[Pp]assword|[Tt]oken))${proseWord}(?: ${proseWord}){1,12}[.!:]?`;
const optionValue = 'include|omit|same-origin|string|text|true|false';
const quotedPlaceholder = raw`[*.]{3,64}|…|<[\w |/-]{1,40}>|\$[A-Z_]{1,64}|%s|\?|\{[\w.]{0,40}\}`;

/** Matches a quoted value of at least `minLength` characters, after its opening quote. */
export const buildQuotedValue = (minLength: number): string =>
  raw`(?!\$[{(]|\{\{|\s|[,;)](?![^\s"'(]{8,64}${quoteMark})|${joinAlternatives(version, uiMessage, optionValue, filePath, quotedPlaceholder)}${quoteMark})` +
  buildQuotedContent(`{${minLength},4096}`);

/** Rejects what follows a command-line option when that is another option, or a sentence about the option. */
export const notOptionProse = raw`(?![-|&(]|(?:an?|and|are|args?|arguments?|as|at|but|by|can|directive|does|flags?|for|from|has|if|in|instead|is|must|needs|of|on|options?|or|parameters?|setting|sets|should|so|switch|takes|that|the|to|value|was|when|which|will|with|without|would)[.,:;)]?(?:\s|$))`;
