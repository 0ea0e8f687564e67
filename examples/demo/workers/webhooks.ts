import { RetryLater } from 'yardmaster';
import { app } from '../app.js';
import { orders, shops } from '../services/database.js';

export const DeliverWebhook = app.worker({
  name: 'DeliverWebhookWorker',
  featureCategory: 'integrations',
  hasExternalDependencies: true,
  // One at a time for each shop, across all servers. A shop's other webhooks wait in Redis, and take no slot.
  concurrency: { limit: 1, key: (shop) => shop },
  timeout: '10s',
  retryIn: (attempt) => `${attempt ** 3 / 2}s`,

  async perform(job, shop: string, orderId: string) {
    const { status, ok, headers } = await fetch((await shops.get(shop)).webhookUrl, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', 'Idempotency-Key': job.jid },
      body: JSON.stringify(await orders.get(orderId)),
      signal: job.signal,
    });
    if (status === 429) {
      const wait = `${Number(headers.get('Retry-After')) || 60}s`;
      job.log.info(`Got a 429, so all of this shop's webhooks wait ${wait}`);
      // This is no failure, and uses no attempt.
      throw new RetryLater(wait, { pauseKey: true });
    }
    if (!ok) throw new Error(`the receiver answered ${status}`);
    job.log.info(`Delivered ${orderId}`);
  },
});
