import { writeFileSync } from 'node:fs';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { defineConfig, type Plugin } from 'vite';

/**
 * Writes `.br` and `.gz` copies of scripts and stylesheets. Control selects one by `Accept-Encoding` and compresses
 * nothing.
 */
const precompressPlugin: Plugin = {
  name: 'precompress',
  writeBundle({ dir }, bundle) {
    for (const [name, file] of Object.entries(bundle)) {
      if (!/\.(js|css)$/.test(name)) continue;
      const content = file.type === 'chunk' ? file.code : file.source;
      writeFileSync(`${dir}/${name}.br`, brotliCompressSync(content));
      writeFileSync(`${dir}/${name}.gz`, gzipSync(content, { level: 9 }));
    }
  },
};

/**
 * Fails the build on a runtime import of zod, which would be a fifth of the entry script. The page needs only its
 * types.
 */
const forbidZodPlugin: Plugin = {
  name: 'forbid-zod',
  enforce: 'pre',
  resolveId(source, importer) {
    if (source === 'zod') this.error(`${importer} imports zod into the page's bundle. Import only its types.`);
  },
};

export default defineConfig({
  plugins: [forbidZodPlugin, precompressPlugin],
  build: {
    outDir: '../dist/web',
    emptyOutDir: true,
    modulePreload: { polyfill: false },
    // Compression dominates the build time, so the timing warning is expected.
    rolldownOptions: { checks: { bundlerTimings: false } },
  },
});
