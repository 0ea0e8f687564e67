import { Fatal } from 'yardmaster';
import { app } from '../app.js';
import { findOrder, saveOrder } from '../services/orders.js';
import { charge } from '../services/payments.js';
import { SendReceipt } from './mail.js';
import { ShipOrder } from './shipping.js';

/** A customer is waiting for this, so it is urgent. */
export const ChargeOrder = app.worker({
  name: 'ChargeOrderWorker',
  urgency: 'high',
  featureCategory: 'billing',
  idempotent: true,
  retry: 5,
  retryIn: (attempt) => `${attempt}s`,

  async perform(job, orderId: number) {
    const order = await findOrder(orderId);
    // A job runs at least once, so the key is what keeps a customer from paying twice.
    const payment = { card: order.card, cents: order.cents, idempotencyKey: `order-${orderId}` };
    const status = await charge(payment, job.signal);
    await saveOrder({ ...order, status });
    if (status === 'declined') throw new Fatal(`The card for order ${orderId} was declined`);

    job.log.info(`Charged order ${orderId}`, { queue: job.queue });
    await app.enqueue([SendReceipt.job(orderId), ShipOrder.job(orderId)]);
  },
});
