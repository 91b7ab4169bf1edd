/** The namespace of `ssh-keygen -Y sign`. It makes signatures created for git or for SSH invalid as sign-ins. */
export const signatureNamespace = 'magenta-login';

/**
 * Returns the text that a key signs. Each side supplies `origin` itself, so a signature obtained by relaying another
 * server's `challenge` fails verification on that server.
 */
export const buildSignedText = (origin: string, purpose: string, challenge: string): string =>
  `origin: ${origin}\npurpose: ${purpose}\nchallenge: ${challenge}\n`;
