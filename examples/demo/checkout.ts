import { type Order, saveOrder } from './services/orders.js';
import { ChargeOrder } from './workers/billing.js';

/** What the shop's web handler does: it records the order, and leaves all that is slow to jobs. */
export async function placeOrder(order: Omit<Order, 'status'>): Promise<void> {
  await saveOrder({ ...order, status: 'placed' });
  await ChargeOrder.performAsync(order.id);
}
