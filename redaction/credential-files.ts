// Extracts the secret values from an env file or a credential file.
import { parseEnv } from 'node:util';
import { containsPrivateKey, isPrivatePath, listOriginalNames } from './private-files.ts';
import { listSecretsInValue } from './value-classifier.ts';

export const maxValuesPerFile = 1000;
/** A longer value is learned in pieces. */
const maxValueLength = 4096;

type Assignment = [name: string, value: string];

/** Not private, since they are often committed as templates or encrypted, but a source of values. */
const secretConfigName =
  /^(?:env(?:\.sh)?|kubeconfig|auth\.json|(?:.*[._-])?(?:secrets|credentials)(?:\.(?:json|ya?ml|toml|ini|txt|properties))?|.*\.tfvars)$/i;
const credentialDirectoryName = /^(?:\.secrets?|\.envs|\.aws|\.ssh)$/i;
const excludedName = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|php|java|md|map|pub|git)$|^(?:known_hosts|authorized_keys)/i;
const templateName = /(?:^|[._-])(?:example|sample|template|tpl|dist|defaults)(?:$|[._-])/i;

/** Whether values are learned from the file at `path`. Only its last two segments count. */
export function isCredentialFile(path: string): boolean {
  const [fileName = '', directoryName = ''] = path.split('/').reverse();
  if (excludedName.test(fileName)) return false;
  return (
    credentialDirectoryName.test(directoryName) ||
    isPrivatePath(fileName) ||
    listOriginalNames(fileName).some((name) => secretConfigName.test(name))
  );
}

/** Shells, dotenv libraries, Compose and INI parsers disagree on `#`, quotes and backslashes. Returns each one's result. */
function listInterpretations(rawValue: string): string[] {
  const quoted = /^(["'`])((?:\\.|'\\''|\1(?![\s,;]|$)|(?!\1)[^\\])*)\1(?=[\s,;]|$)/.exec(rawValue)?.[2];
  if (quoted !== undefined) return [quoted, quoted.replace(/'\\''|''/g, "'").replace(/\\(["'`\\$])/g, '$1')];
  const unquoted = rawValue.replace(/\s[#;].*/, '').trim();
  return [unquoted, unquoted.replace(/\\(.)/g, '$1')];
}

/** Matches `NAME=value`, `name: value` and `"name": value`, also after `export` and in a comment. */
const assignmentLine =
  /^[#;\s-]{0,64}(?:(?:export|set|declare -x) +|\$env:|\/\/[^\s=]{1,256}:(?=\w{1,32}=))?["']?([\w.-]{1,128})["']?[ \t]{0,64}(?:=|:(?=\s))(.*)$/;

function parseLine(line: string): Assignment[] {
  const [, name, rawValue = ''] = assignmentLine.exec(line) ?? [];
  // A comment that has a colon is prose.
  if (name === undefined || /^[#;][^=]*$/.test(line)) return [];
  return listInterpretations(rawValue.trim()).map((value) => [name, value]);
}

/** Also finds the fields of minified JSON, which has no lines to parse. */
const parseJsonFields = (text: string): Assignment[] =>
  [...text.matchAll(/"([\w.-]{1,128})"\s{0,8}:\s{0,8}("(?:[^"\\\n]|\\.){1,4096}")/g)].flatMap(
    ([, name = '', rawValue = '']) => listInterpretations(rawValue).map((value): Assignment => [name, value]),
  );

/** The lines of each YAML block scalar. */
const parseYamlBlocks = (text: string): Assignment[] =>
  [...text.matchAll(/^( {0,64})([\w.-]{1,128}): {1,8}[|>][+-]?((?:\n\1 .*)+)/gm)].flatMap(
    ([, , name = '', block = '']) => block.split('\n').map((line): Assignment => [name, line.trim()]),
  );

function parseAssignments(fileName: string, text: string): Assignment[] {
  const asPasswords = (values: string[]) => values.map((value): Assignment => ['password', value]);
  const listMatches = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, value = '']) => value);
  if (/pgpass/i.test(fileName)) {
    return asPasswords(listMatches(/^(?:(?:\\.|[^\\:\n])*:){4}(.+)$/gm).flatMap(listInterpretations));
  }
  if (/netrc|authinfo/i.test(fileName)) {
    return asPasswords(listMatches(/\bpassword\s{1,64}("(?:\\.|[^"\\\n]){1,512}"|\S+)/g).flatMap(listInterpretations));
  }
  const lines = text.split('\n').map((line) => line.trim());
  const keyLines = containsPrivateKey(text) ? listMatches(/(?:^|\\n)([A-Za-z0-9+/]{40,}={0,2})(?=$|\\n)/gm) : [];
  if (text.trimStart().startsWith('-----BEGIN ')) return asPasswords(keyLines);
  if (/^\s*\{/.test(text)) return [...parseJsonFields(text), ...asPasswords(keyLines)];

  const assignments = lines.flatMap(parseLine);
  // parseEnv adds the quoted values that span lines.
  for (const [name, value = ''] of Object.entries(parseEnv(text))) {
    if (!value.includes('\n') || value.includes('-----BEGIN ')) continue;
    for (const part of [value, ...value.split('\n')]) assignments.push([name, part.trim()]);
  }
  // A file that is only a token or a passphrase, or a list of URLs as in .git-credentials.
  const contentLines = lines.filter((line) => line && !/^[#;[]/.test(line));
  const isSingleValue =
    contentLines.length === 1 &&
    !/env/i.test(fileName) &&
    !/^.{0,24}[=:]\s*$|[=:].*[^=]|\$/.test(contentLines[0] ?? '');
  const urls = contentLines.filter((line) => /^\w{1,32}:\/\//.test(line)).map((url): Assignment => ['url', url]);
  return [
    ...assignments,
    ...parseYamlBlocks(text),
    ...urls,
    ...asPasswords([...keyLines, ...(isSingleValue ? contentLines : [])]),
  ];
}

/** Returns the secret values in `content`, the content of a file called `fileName`. A binary file has none. */
export function extractSecrets(fileName: string, content: Buffer): string[] {
  // Windows PowerShell redirects output as UTF-16 with a byte order mark.
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[content.toString('hex', 0, 2)];
  const text = new TextDecoder(encoding).decode(content).replace(/\r\n?/g, '\n');
  if (text.includes('\0')) return [];
  const isTemplate = templateName.test(fileName);
  const secrets = parseAssignments(fileName, text).flatMap(([name, value]) => {
    const pieces = value.match(new RegExp(`[^]{1,${maxValueLength}}`, 'g')) ?? [];
    return pieces.flatMap((piece) => listSecretsInValue(name, piece, isTemplate));
  });
  return [...new Set(secrets)].slice(0, maxValuesPerFile);
}
