import manifest from '../../package.json' with { type: 'json' };

/** The major version in `engines.node`. It is part of the name of each cache that contains Node. */
export const nodeMajor = Number(manifest.engines.node.match(/\d+/)[0]);
