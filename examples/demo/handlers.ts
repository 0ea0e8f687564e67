// What the product's web handlers do: they save what they must, and leave all that is slow to jobs.
import { app } from './app.js';
import { orders, products, shops } from './services/database.js';
import type { PhotoName } from './services/photos.js';
import { FinishImport, ImportPart } from './workers/imports.js';
import { SendMail } from './workers/mail.js';
import { Reindex } from './workers/search.js';
import { MakeThumbnail } from './workers/thumbnails.js';
import { DeliverWebhook } from './workers/webhooks.js';

/** What a web framework's middleware would do. Every job that comes of the request then knows its shop. */
export function request<Args extends unknown[], Result>(
  shop: string,
  handler: (shop: string, ...args: Args) => Result,
  ...args: Args
): Result {
  return app.withContext({ shop }, () => handler(shop, ...args));
}

export async function signUp(shop: string, webhookUrl: string): Promise<void> {
  await shops.save({ id: shop, webhookUrl, wantsReport: false });
  await SendMail.performAsync(shop, 'Welcome to your new shop');
}

export async function placeOrder(shop: string, id: string, cents: number): Promise<void> {
  await orders.save({ id, shop, cents });
  await DeliverWebhook.performAsync(shop, id);
}

/** Resolves to the jid of the job that will index the change. The delay lets a run of edits share one. */
export async function saveProduct(shop: string, id: string, cents: number): Promise<string> {
  await products.save({ id, shop, cents });
  return Reindex.performIn('1s', shop);
}

export async function importCatalogue(shop: string, lines: string[]): Promise<void> {
  await app.batch({
    jobs: lines.map((line) => ImportPart.job(shop, line)),
    onComplete: FinishImport.job(shop),
  });
}

export async function uploadPhoto(_shop: string, photo: PhotoName): Promise<string[]> {
  return MakeThumbnail.result(await MakeThumbnail.performAsync(photo), { timeout: '1m' });
}

export async function subscribeToReport(shop: string): Promise<void> {
  await shops.save({ ...(await shops.get(shop)), wantsReport: true });
}
