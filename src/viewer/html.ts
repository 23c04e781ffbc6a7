import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { PACKAGE_ROOT } from '../base/package.js';
import type { Opening } from './page-data.js';
import type { PageFiles } from './page-files.js';

/** Compressed, and in characters that mean nothing to HTML. */
export function packed(json: string): string {
  return gzipSync(json).toString('base64');
}

/** The script comes before the parts, so that the opening shows while the browser still reads them. */
export function pageOf(opening: Opening, parts: string[], files: PageFiles): string {
  const [script = '', style = ''] = ['js', 'css'].map((ending) =>
    readFileSync(join(PACKAGE_ROOT, `dist/page/main.${ending}`), 'utf8'),
  );
  const policy = `default-src 'none'; script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>sim-agent</title>
<style>${style}</style>
</head>
<body>
<main></main>
<noscript>This page needs JavaScript. It uses no network.</noscript>
<script type="application/json" id="opening">${JSON.stringify(opening).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
${files.toHtml()}${parts.map((part, at) => `<script type="text/plain" id="part-${at}">${part}</script>`).join('\n')}
</body>
</html>
`;
}
