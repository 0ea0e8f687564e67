import { Fatal } from 'yardmaster';
import { app } from '../app.js';
import { products } from '../services/database.js';
import { SendMail } from './mail.js';
import { Reindex } from './search.js';

export const ImportPart = app.worker({
  name: 'ImportPartWorker',
  featureCategory: 'imports',
  idempotent: true,

  async perform(_job, shop: string, line: string) {
    const [, id, cents] = /^([\w-]+),(\d+)$/.exec(line) ?? [];
    // No retry would mend it.
    if (!id) throw new Fatal('the price is not a number');
    await products.save({ id, shop, cents: Number(cents) });
  },
});

/** The batch's callback. */
export const FinishImport = app.worker({
  name: 'FinishImportWorker',
  featureCategory: 'imports',

  async perform(job, shop: string) {
    const summary = `Imported ${job.batch?.succeeded} of ${job.batch?.total} parts`;
    job.log.info(summary);
    await app.enqueue([SendMail.job(shop, summary), Reindex.job(shop)]);
  },
});
