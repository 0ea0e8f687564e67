import { app } from '../app.js';
import { sendMail } from '../services/mail.js';
import { findOrder, saveOrder } from '../services/orders.js';

export const SendReceipt = app.worker({
  name: 'SendReceiptWorker',
  featureCategory: 'billing',
  mailer: true,

  async perform(job, orderId: number) {
    const { email, item } = await findOrder(orderId);
    await sendMail(email, `Your receipt for the ${item}`);
    job.log.info(`Sent the receipt for order ${orderId}`, { queue: job.queue });
  },
});

export const AskForReview = app.worker({
  name: 'AskForReviewWorker',
  featureCategory: 'marketing',
  mailer: true,

  async perform(job, orderId: number) {
    const order = await findOrder(orderId);
    await sendMail(order.email, `How do you like the ${order.item}?`);
    job.log.info(`Asked for a review of order ${orderId}`, { queue: job.queue });
    await saveOrder({ ...order, status: 'complete' });
  },
});
