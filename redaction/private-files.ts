// Which files are private: they are not shown to a look or in a diff, and Magenta does not commit them.

const { raw } = String;

const stage =
  'prod|production|stage|staging|dev|development|local|test|testing|qa|uat|ci|live|preview|mainnet|testnet|secrets?';
const envFileNames = [
  raw`\.env.*|.*\.env(?:[^a-z].*)?|\.dev\.vars(?:\..*)?|\.flaskenv`,
  // Not env.ts or env.test.ts, which are source code.
  raw`env(?:[._-](?:${stage})){1,3}(?:\.(?:json|ya?ml|toml|sh|txt|list))?`,
];
const credentialFileNames = [
  raw`\.secrets?(?:[^a-z].*)?|[._]netrc|\.authinfo|\.npmrc|\.pypirc|\.git-credentials|\.credentials\.json|\.dockercfg`,
  raw`\.pgpass|pgpass\.conf|\.pg_service\.conf|\.my\.cnf|\.mylogin\.cnf|\.htpasswd|\.s3cfg|\.boto|\.vault[_-](?:token|pass(?:word)?)(?:\.txt)?`,
  raw`id_(?:rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*|.*\.(?:pem|key|ppk|p8|p12|pfx|jks|keystore)`,
];
const credentialDirectoryNames = [raw`\.ssh|\.gnupg|\.aws`];

const privateName = new RegExp(
  `^(?:${[raw`.*\.git`, ...envFileNames, ...credentialFileNames, ...credentialDirectoryNames].join('|')})$`,
  'is',
);

/** What editors, file managers and people add to the name of a copy. */
const copyPrefix = /^(?:\.?#|\.(?=.*\.sw[a-p]$)|\._|copy of )/i;
const copySuffix =
  /(?:[#~]|\.~\d+~| ?\(\d+\)|[._ -]+(?:bak|bk|bkp|backup|old|orig|save|saved|copy|new|prev|tmp|temp|rej|sw[a-p])\d*|[._ -]\d[\d_T:-]*)$/i;

/** Returns `fileName`, and each name that it may be a copy of: "#.pgpass.bak#" gives ".pgpass.bak" and ".pgpass" too. */
export function listOriginalNames(fileName: string): string[] {
  const names = new Set([fileName, fileName.replace(copyPrefix, '')]);
  // Iterating a Set also visits the entries that are added meanwhile.
  for (const name of names) names.add(name.replace(copySuffix, ''));
  return [...names];
}

/** Whether any segment of the relative `path` is a git directory, an env file, a key or a credential, or a copy of one. */
export const isPrivatePath = (path: string): boolean =>
  path.split('/').some((segment) => listOriginalNames(segment).some((name) => privateName.test(name)));

/** Matches `text` in base64, at each of its three alignments and with any line wrapping. */
const buildBase64Patterns = (text: string): string[] =>
  [0, 1, 2].map((offset) => {
    const aligned = text.slice(offset, offset + Math.floor((text.length - offset) / 3) * 3);
    return [...btoa(aligned)].join(String.raw`\s{0,18}`);
  });

const privateKeyPattern = new RegExp(
  [
    // PEM: as a file, inside JSON, after headers, or as a program's strings.
    String.raw`PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[rn]){1,64}[A-Za-z0-9+/]{4}|(?:(?!-----)[^]){0,200}?[A-Za-z0-9+/]{40})`,
    ...buildBase64Patterns(' PRIVATE KEY-----'),
    ...buildBase64Patterns('PRIVATE KEY BLOCK--'),
    // The start of a PEM's body alone: PKCS #8 for RSA, EC and Ed25519, PKCS #1, SEC 1 and OpenSSH.
    '(?:IBADANBgkqhkiG9w0BAQEFAAS|AgEAMB[AM]GByqGSM49|MC4CAQAwBQYDK2V|MII...IBAAK[BC]|MHcCAQEEI|b3BlbnNzaC1rZXktdjE)[A-Za-z0-9+/]{24}',
    '^PuTTY-User-Key-File-',
    'AGE-SECRET-KEY-1[A-Z0-9]{20}',
  ].join('|'),
  'm',
);

/** Whether `content` has a private key, whatever the name of its file. */
export const containsPrivateKey = (content: string): boolean => privateKeyPattern.test(content);
