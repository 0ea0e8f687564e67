// Plays two shops, in a process of its own. The indented lines between its own come from the server.
import { setTimeout } from 'node:timers/promises';
import { app } from './app.js';
import * as web from './handlers.js';
import { searchIndexes, sentMail } from './services/database.js';
import { startReceiver } from './services/receivers.js';

const { request } = web;
const numbers = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
const mailCount = async () => (await sentMail.where()).length;
const indexed = async (shop: string) => (await searchIndexes.where({ id: shop }))[0]?.products.length;

async function until(isDone: () => boolean | Promise<boolean>): Promise<void> {
  const signal = AbortSignal.timeout(30_000);
  while (!(await isDone())) await setTimeout(50, undefined, { signal });
  // Time to read, and for the server's last lines.
  await setTimeout(700);
}

function chapter(title: string, story: string): void {
  console.log(`\n${title}\n   ${story}\n`);
}

const acme = await startReceiver({ failures: 1 });
const globex = await startReceiver({ burst: 3 });
await until(async () => (await app.admin.stats()).totals.processes > 0);
console.log('\nThis product hosts online shops. Two of them are about to have a busy day.');

chapter('1. Welcome mail', 'Acme and Globex sign up. The request only enqueues, and a server does the rest.');
await request('acme', web.signUp, acme.url);
await request('globex', web.signUp, globex.url);
await until(async () => (await mailCount()) === 2);

chapter(
  '2. Webhooks, limited for each shop',
  "Globex has a rush, and its server asks us to slow down. Acme's order comes last, and does not wait for that,\n   though it needs a retry.",
);
for (const n of numbers(7)) await request('globex', web.placeOrder, `order-${n}`, 1250);
await request('acme', web.placeOrder, 'order-8', 4900);
await until(() => globex.received.size === 7 && acme.received.size === 1);

chapter('3. Deduplicated reindexing', 'Globex edits 40 products, and each edit asks for a new search index.');
const jids = await Promise.all(numbers(40).map((n) => request('globex', web.saveProduct, `lamp-${n}`, 1250)));
await until(async () => (await indexed('globex')) === 40);
console.log(`\n   Requests: ${jids.length}. Jobs: ${new Set(jids).size}.`);

chapter('4. A batch with a callback', 'Acme imports 1,000 parts, a job for each. One has a mistake in it.');
const catalogue = numbers(1000).map((n) => `part-${n},${n === 404 ? 'ask us' : n * 10}`);
await request('acme', web.importCatalogue, catalogue);
await until(async () => (await mailCount()) === 3 && (await indexed('acme')) === 999);

chapter('5. Thumbnails on threads', 'Each shop uploads a photo, and its request waits for the result.');
const [left, right] = await Promise.all([
  request('acme', web.uploadPhoto, 'beetle'),
  request('globex', web.uploadPhoto, 'antenna'),
]);
console.log(`\n${left.map((line, row) => `   |${line}|  |${right[row]}|`).join('\n')}`);

chapter('6. A nightly report', 'Globex asks for the report. On this tour, night falls every three seconds.');
await request('globex', web.subscribeToReport);
await until(async () => (await mailCount()) > 3);

console.log('\nThat is the tour. The code is in examples/demo, and workers/ is the place to start.\n');
await app.close();
