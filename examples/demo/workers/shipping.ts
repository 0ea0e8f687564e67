import { RetryLater } from 'yardmaster';
import { app } from '../app.js';
import { bookParcel } from '../services/carrier.js';
import { findOrder, saveOrder } from '../services/orders.js';
import { AskForReview } from './mail.js';

export const ShipOrder = app.worker({
  name: 'ShipOrderWorker',
  featureCategory: 'shipping',
  hasExternalDependencies: true,

  async perform(job, orderId: number) {
    const tracking = await bookParcel(orderId);
    // Being told to slow down is no failure, and uses no attempt.
    if (!tracking) throw new RetryLater('1s');

    await saveOrder({ ...(await findOrder(orderId)), status: 'shipped' });
    job.log.info(`Shipped order ${orderId} as ${tracking}`, { queue: job.queue });
    // A real shop would wait '7d'.
    await AskForReview.performIn('2s', orderId);
  },
});
