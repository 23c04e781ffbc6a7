import { createHash } from 'node:crypto';
import { readShipped } from '../base/package.js';
import type { Opening } from './page-data.js';

/**
 * With no opening, it is the workbench's page, which may ask its own server. A file may ask nobody. The script comes before
 * `rest`, so that the opening shows while the browser still reads that.
 */
export function renderPage(opening: Opening | null, rest = ''): string {
  const [script = '', style = ''] = ['js', 'css'].map((ending) => readShipped(`dist/page/main.${ending}`));
  const sources = opening ? 'img-src data:' : "img-src data: 'self'; connect-src 'self'";
  const policy = `default-src 'none'; script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'; style-src 'unsafe-inline'; ${sources}; base-uri 'none'; form-action 'none'`;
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
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="opening">${JSON.stringify(opening).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
${rest}
</body>
</html>
`;
}
