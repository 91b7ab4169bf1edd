import * as fc from 'fast-check';

// All property tests use one seed, so a run is repeatable. SEED=<n> overrides it.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 26_000_000) });
