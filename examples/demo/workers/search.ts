import { app } from '../app.js';
import { products, searchIndexes } from '../services/database.js';

export const Reindex = app.worker({
  name: 'ReindexWorker',
  featureCategory: 'search',
  idempotent: true,
  // While a shop's job waits, another would add nothing.
  deduplicate: true,

  async perform(job, shop: string) {
    const ids = (await products.where({ shop })).map(({ id }) => id);
    await searchIndexes.save({ id: shop, products: ids });
    job.log.info(`Indexed ${ids.length} products`);
  },
});
