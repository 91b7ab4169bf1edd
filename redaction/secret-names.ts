// The names of fields and variables that hold secrets. Each pattern starts at the keyword, and looks behind for the rest.
import { ignoreCase, joinAlternatives } from './rules/rule.ts';

/** Matches wherever one of the patterns of this file can start. */
export const nameKeyword = /pass|pw|secret|token|key|cred|mnemonic|seed|phrase|auth|(?<=_)(?:pat|pk|sk)/gi;

/** A stage, version or encoding that may follow a name: DB_PASSWORD_PROD, but not PASSWORD_FILE. */
const nameSuffix = `(?:[_.-]?${ignoreCase(
  'prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|test|qa|live|local|old|new|admin|root|base(?:64)?|b64|hex|v?[0-9]{1,2}',
)}){0,2}`;
const secretKeyQualifier =
  'api|access|secret|priv(?:ate)?|signing|encryption|master|account|license|auth|app|deploy|service|session|client|' +
  'wgmagenta|\\$wg[a-z]{1,32}';
const passwordQualifier = '[_.-]|pg|db|smtp|mail|ssh|user|admin|root';

export const passwordName =
  ignoreCase(`password|(?<!/etc/)passwd|passphrase|(?<=${passwordQualifier})(?:pass|pwd?)`) + nameSuffix;
/** Its value is a list of words. */
export const phraseName =
  ignoreCase('mnemonic(?:[_ -]?(?:phrase|words))?|seed[_ -]?(?:phrase|words)|(?<=(?:recovery|secret)[_ -]?)phrase') +
  nameSuffix;
export const tokenName = joinAlternatives(
  ignoreCase(`secret|token|credentials?|(?<=_)(?:auth|creds)|(?<=(?:${secretKeyQualifier})[_-]?)key(?:-data)?`) +
    nameSuffix,
  phraseName,
);
export const secretName = joinAlternatives(passwordName, tokenName);

/** A personal access token, a private key or a secret key. In code these also mean a pattern, a primary key and a sort key. */
export const abbreviatedName = `(?<=[A-Z0-9]_)(?:PAT|PK|SK)${nameSuffix}`;

const publicKeyQualifier = 'public|pub|cache|primary|foreign|partition|sort|row|idempotency|object|storage|host|ssh';
/** Holds a secret only if the value looks random: MAILGUN_KEY, mailgunKey, github_pat, GITHUB_TOKEN_ACME. */
export const ambiguousName = joinAlternatives(
  `(?<!${ignoreCase(publicKeyQualifier)}_?)(?:(?<=[A-Za-z0-9]_)${ignoreCase('key')}|(?<=[a-z])Key)${nameSuffix}`,
  `(?<=_)pat${nameSuffix}`,
  abbreviatedName,
  '(?:PASSWORD|SECRET|TOKEN|API_KEY)(?:_[A-Z0-9]{1,16}){1,3}(?<!_(?:ID|ARN|FILE|PATH|DIR|NAME|UR[LI]|ADDRESS|TYPE))',
);

const fullName = new RegExp(
  `(?:${secretName}|${abbreviatedName}|${ignoreCase('[_-]key')}${nameSuffix}|^${ignoreCase('pass|pw')})$`,
);

/** Whether a field or a variable called `name` holds a secret. */
export const isSecretName = (name: string): boolean => fullName.test(name);
