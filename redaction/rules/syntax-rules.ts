// Secrets that are recognized by their position in a URL, a header, a command, a DSN or an SQL statement.
import { createRule, ignoreCase, joinAlternatives, type Rule } from './rule.ts';
import {
  buildQuotedValue,
  buildUnquotedValue,
  hasMixedCharacters,
  notOptionProse,
  notPlaceholder,
  notSlug,
  quotedPartial,
  quoteMark,
  unquotedEnd,
  unquotedPartial,
  variableReference,
} from './value-patterns.ts';

const { raw } = String;

/** The word that documentation writes in place of a password. */
const exampleWord = ignoreCase('(?:new_?|your_?)?(?:pass(?:word|wd)?|pwd)');

const urlTrigger = /:\/\/|[?&](?:sig|signature|x-amz-signature|key)=/gi;
/** What follows the colon of a host or a drive. */
const portOrDrive = raw`(?:\d{1,5}|port|\*)[/?#\\),\]']|[$\\{%]|(?<=/\w:)`;
const subdomains = raw`(?:[\w-]{1,64}\.){0,4}`;
/** The URLs of services that take a key as the next path segment. */
const keyedPath = joinAlternatives(
  raw`(?:alchemy\.com|alchemyapi\.io)/(?:nft/)?v\d`,
  raw`infura\.io/(?:ws/)?v3`,
  raw`(?:quiknode\.pro|p2pify\.com|chainstack\.com|getblock\.io|hc-ping\.com)`,
  raw`rpc\.ankr\.com/\w{1,32}`,
  raw`hooks\.slack\.com/(?:services|workflows|triggers)`,
  raw`discord(?:app)?\.com/api/(?:v\d{1,2}/)?webhooks`,
);

const urlRules = [
  createRule(
    urlTrigger,
    raw`://[^\s/:@[]{0,128}:`,
    raw`(?!${variableReference}|\d{1,5}['"])${joinAlternatives(raw`[^\s/"<>]{1,512}`, raw`(?!${portOrDrive})[^\s@"'<>]{1,512}`)}(?=@)`,
    raw`[^\s"<>]{0,512}`,
  ),
  // A token as the user name.
  createRule(
    urlTrigger,
    '://',
    raw`(?=[\w-]{0,32}\d)${notSlug}[\w-]{20,256}(?=(?::[\w-]{0,16})?@)`,
    raw`[\w-]{0,420}(?::[\w-]{0,16})?`,
  ),
  createRule(urlTrigger, raw`[?&][\w-]{3,15}=`, raw`[\w%+/=-]{16,}`, raw`[\w%+/=-]{0,16}`),
];

const pathTrigger =
  /alchemy|infura|quiknode|p2pify|chainstack|getblock|hc-ping|rpc\.ankr|hooks\.slack|discord|\/(?:bot|api|key|token|hook|webhook)/gi;
const pathRules = [
  createRule(pathTrigger, `${keyedPath}/`, raw`(?=[\w-]{0,48}\d|[\w-]{0,48}[a-z][A-Z])[\w/-]{16,}`, raw`[\w/-]{0,52}`),
  // Telegram's Bot API, on any host.
  createRule(pathTrigger, raw`/bot(?=\d|$)`, raw`\d{1,16}(?::|%3[Aa])[\w-]+`, raw`\d{0,16}(?::|%3?[Aa]?)?`),
  createRule(
    pathTrigger,
    raw`(?<=://${subdomains}[\w:-]{1,64}(?:/[\w.-]{1,32}){0,4})/${ignoreCase('(?:api[_-]?)?key|token|(?:web)?hooks?')}/`,
    raw`${notSlug}${hasMixedCharacters}[\w-]{20,}`,
    raw`\S{0,420}`,
  ),
];

const commandTrigger = /bearer |cookie:|curl |mysql|mariadb|sshpass |redis-cli |identified |password[ (]/gi;
const sqlAccountStatement = raw`(?<=${ignoreCase(raw`(?:create|alter) (?:user|role) |grant \w`)}[^\n;]{1,200}|@["'][^\s"']{1,64}["']\s{1,16})`;
const identifiedBy = raw`(?:(?=IDENTIFIED)|${sqlAccountStatement})${ignoreCase(raw`identified (?:(?:with|via) \S{1,40} )?(?:by|as|using)(?: password)?`)}`;

const commandRules = [
  createRule(commandTrigger, raw`\b${ignoreCase('bearer')} {1,4}`, raw`[\w.~+/=-]{20,}`, raw`[\w.~+/=-]{0,20}`),
  createRule(
    commandTrigger,
    raw`\b${ignoreCase('cookie')}: {0,4}`,
    raw`[\w.-]{1,64}=[^\n"']{6,4096}`,
    raw`[\w.-]{0,64}(?:=[^\n"']{0,6})?`,
  ),
  createRule(
    commandTrigger,
    raw`\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[\w.@-]{1,64}:`,
    notPlaceholder + buildUnquotedValue(3),
    unquotedPartial,
  ),
  createRule(
    commandTrigger,
    raw`(?:(?:mysql|mariadb)[a-z-]{0,8} (?:[^\n|;&]{0,200}? )??-p|sshpass -p ?)["']?`,
    // Excludes Docker's port mappings and the options of find.
    raw`${notPlaceholder}(?!\d{1,5}:\d|(?:rint0?|erm|ath|rune)${unquotedEnd})${buildUnquotedValue(3)}`,
    unquotedPartial,
  ),
  createRule(
    commandTrigger,
    raw`redis-cli (?:[^\n|;&]{0,200}? )??-a ["']?`,
    notPlaceholder + notOptionProse + buildUnquotedValue(3),
    unquotedPartial,
  ),
  createRule(
    commandTrigger,
    raw`(?:${identifiedBy}\s{1,16}|${sqlAccountStatement}${ignoreCase('password')} |\bPASSWORD\()${quoteMark}`,
    `(?!${exampleWord}${quoteMark})${buildQuotedValue(1)}`,
    quotedPartial,
  ),
  // Oracle takes the password without quotes.
  createRule(
    commandTrigger,
    `${sqlAccountStatement}${ignoreCase('identified by')} `,
    raw`(?!(?:${exampleWord}|RANDOM|VALUES)\b)\w[\w$#]*`,
    raw`\w{0,16}`,
  ),
];

const colonTrigger = /(?<=[\w*]):(?![\s"]|\/\/)/g;
const networkHost = raw`localhost|\d{1,3}(?:\.\d{1,3}){3}|(?:[\w-]{1,63}\.){1,6}(?:com|org|net|io|co|dev|cloud|tech|internal|local)`;
/** Other numbers need a `networkHost`, since "file:line:" and Redis keys have the same syntax. */
const postgresPort = raw`\*|\d?[56]4[34]\d|6543`;
const pgpassField = raw`(?:\*|[A-Za-z_][\w.@$-]{0,62})`;
const pgpassLineStart = raw`(?:^|[\s"'\x60→+]|\\n|\d:|pgpass[\w.~-]{0,8}:)`;

const colonRules = [
  // The DSN of Go's MySQL driver: user:password@tcp(host).
  createRule(
    colonTrigger,
    ':(?!//)',
    raw`(?![$%{<][\w.{}>]{1,48}@|\[REDACTED\]|${exampleWord}@)[^\s"\x60]{1,128}?(?=@(?:tcp[46]?|unix|cloudsql)\()`,
    raw`[^\s"\x60]{0,140}`,
  ),
  // A line of .pgpass: host:port:database:user:password.
  createRule(
    colonTrigger,
    `:(?<=${pgpassLineStart}(?:(?:${networkHost}):\\d{2,5}|(?:\\*|[\\w./-]{1,200}):(?:${postgresPort})):)${pgpassField}:${pgpassField}:`,
    `${notPlaceholder}(?!${exampleWord}${unquotedEnd})${buildUnquotedValue(1)}`,
    unquotedPartial,
  ),
  // A Telegram bot's token outside a URL.
  createRule(colonTrigger, raw`(?<=\d{8}):`, raw`AA[\w-]{32,}`, raw`[\w-]{0,34}`),
];

export const syntaxRules: Rule[] = [...urlRules, ...pathRules, ...commandRules, ...colonRules];
