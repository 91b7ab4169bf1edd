// Decides which values of a credential file are secrets. A learned value is redacted in all text, so a setting such as
// "development" must not become one.

import { minSecretLength } from './redactor.ts';
import { hasMixedCharacters, notSlug } from './rules/value-patterns.ts';
import { isSecretName } from './secret-names.ts';
import { minValueLength } from './value-matcher.ts';

const defaultValue =
  /^(?:development|production|staging|localhost|postgres(?:ql)?|password|passphrase|secret|changeme|example|default|disabled|enabled|required|optional|undefined|database|username|same-origin|\[?redacted\]?|[x*.]+)$/i;
const placeholderValue = /^(?:\$[A-Z_]\w*|\$[{(].*[})]|<[\w .-]+>|\{\{.*\}\}|your[\W_][a-z\W_]+)$/i;
const filePath = /^(?:~|\.{1,2}|[A-Z]:)?(?:[/\\][\w.@ -]{1,32})+[/\\]?$/;
const settingName =
  /(?:^|[_.-])(?:env|environment|mode|level|host|hostname|domain|port|name|user|username|db|database|schema|region|bucket|model|driver|locale|lang|tz|timezone|title|description|version|branch|image|dir|directory|path|file|from|email|origins?|options|opts|flags|scopes?|format|prefix|network|project)$/i;
const blockchainAddress = /^0x[0-9a-f]{40}$/i;
const settingValue = new RegExp(
  `^(?:${[
    // One or two short words, a number, a version or an IP address.
    '(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12})(?:[ _/-](?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12}))?',
    String.raw`v?\d{1,11}(?:[.:-]\d{1,5}){0,5}[a-zA-Z]{0,3}`,
    // A host name, a file name or an e-mail address.
    String.raw`(?:[\w.+-]{1,64}@)?(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,12}(?::\d{1,5})?`,
    String.raw`[a-z-]{1,32}:\d{1,5}`,
  ].join('|')})$`,
);
const randomToken = new RegExp(`^${notSlug}${hasMixedCharacters}`);

const isRandomToken = (token: string): boolean => token.length >= 16 && randomToken.test(token);
const listRandomTokens = (text: string): string[] => text.split(/[^\w+-]+/).filter(isRandomToken);

function decodeUrlComponent(component: string): string {
  return new URLSearchParams(`value=${component.replaceAll('+', '%2B').replaceAll('&', '%26')}`).get('value') ?? '';
}

function isPossibleSecret(value: string): boolean {
  if (value.length < minValueLength || defaultValue.test(value) || placeholderValue.test(value)) return false;
  // A shorter word or number would match ordinary text.
  return value.length >= minSecretLength || !/^(?:[A-Za-z]+|\d+)$/.test(value);
}

/** Returns the passwords, tokens and secret parameters of a URL, a DSN or a connection string. */
function listEmbeddedSecrets(value: string): string[] {
  const [, user, password] = /^(?:[\w+.:-]{1,32}:\/\/)?([^\s:/@]*):(?!\/\/)(\S+)@/.exec(value) ?? [];
  const parameters = [...value.matchAll(/(?:^|[?&; ])([\w.-]{1,64})=([^&;\s]+)/g)].flatMap(
    ([, name = '', parameter = '']) => (isSecretName(name) || /^(?:key|pwd)$/i.test(name) ? [parameter] : []),
  );
  const secrets = [...(password && password !== user ? [password] : []), ...parameters];
  return [...secrets, ...secrets.map(decodeUrlComponent)];
}

/**
 * Returns the secrets in `value`, which is assigned to `name`: all of it, parts of it, or nothing.
 * With `isTemplate`, as for .env.example, only what looks random counts.
 */
export function listSecretsInValue(name: string, value: string, isTemplate: boolean): string[] {
  if (!isPossibleSecret(value)) return [];
  const randomTokens = listRandomTokens(value.replace(/^[\w+.-]{1,32}:\/\/[^\s/@]*(?=\/|$)/, ''));
  if (blockchainAddress.test(value) && !isSecretName(name)) return [];
  if (isTemplate) return randomTokens;
  if (randomTokens.length === 0 && filePath.test(value)) return [];
  const embeddedSecrets = listEmbeddedSecrets(value).filter(isPossibleSecret);
  if (isSecretName(name)) return [value, ...embeddedSecrets];
  if (value.includes('://') || settingName.test(name)) return [...embeddedSecrets, ...randomTokens];
  return value.length < minSecretLength || settingValue.test(value) ? [] : [value, ...embeddedSecrets, ...randomTokens];
}
