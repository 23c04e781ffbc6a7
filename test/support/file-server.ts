import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** Serves `files` by their paths on a loopback port. `intercept` may answer a request first, and then returns true. */
export async function serveFiles(files, intercept = () => false) {
  const requests = [];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url, 'http://host').pathname);
    requests.push({ path, authorization: request.headers.authorization });
    if (intercept(path, request, response)) return;
    const bytes = files[path] === undefined ? undefined : Buffer.from(files[path]);
    if (!bytes) return void response.writeHead(404).end('Not Found');
    const [, from, to] = /bytes=(\d+)-(\d+)/.exec(request.headers.range ?? '') ?? [];
    const part = from ? bytes.subarray(Number(from), Number(to) + 1) : bytes;
    const range = from ? { 'content-range': `bytes ${from}-${to}/${bytes.length}` } : {};
    response.writeHead(from ? 206 : 200, { 'content-length': part.length, etag: '"e"', ...range }).end(part);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A Hub with one dataset, `lab/sums`. As the real one does, it lists in pages and keeps the bytes on another host. */
export async function serveHub(files, { token, served = files } = {}) {
  const store = await serveFiles(Object.fromEntries(Object.entries(served).map(([path, text]) => [`/${path}`, text])));
  const hub = await serveFiles({}, (path, request, response) => {
    if (token && request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end('{}');
    const [, file] = /^\/datasets\/lab\/sums\/resolve\/[^/]+\/(.*)/.exec(path) ?? [];
    if (file) return response.writeHead(302, { location: `${store.url}/${file}` }).end();
    const [, folder = ''] = /^\/api\/datasets\/lab\/sums\/tree\/[^/]+\/?(.*)/.exec(path);
    const query = new URL(request.url, hub.url).searchParams;
    const entries = Object.entries(files)
      .filter(([name]) => name.startsWith(folder))
      .filter(([name]) => query.get('recursive') === 'true' || !name.slice(folder.length + 1).includes('/'))
      .map(([name, text]) => ({ type: 'file', path: name, size: text.length, lfs: { oid: sha256(text) } }));
    const page = Number(query.get('page') ?? 0);
    query.set('page', page + 1);
    const next = page + 1 < entries.length ? { link: `<${hub.url}${path}?${query}>; rel="next"` } : {};
    return response
      .writeHead(200, { 'content-type': 'application/json', ...next })
      .end(JSON.stringify(entries.slice(page, page + 1)));
  });
  return { hub, store };
}
