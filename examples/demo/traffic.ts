// Plays the shop's customers, in a process of its own, and reports how their orders ended.
import { setTimeout } from 'node:timers/promises';
import { placeOrder } from './checkout.js';
import { findOrder, type Order } from './services/orders.js';
import { CARDS } from './services/payments.js';

const BASKETS = [
  { item: 'teapot', cents: 3400, card: CARDS.good },
  { item: 'desk lamp', cents: 5900, card: CARDS.timesOutOnce },
  { item: 'bicycle', cents: 64000, card: CARDS.declined },
  { item: 'notebook', cents: 700, card: CARDS.good },
];

async function outcomeOf(id: number): Promise<Order> {
  for (;;) {
    const order = await findOrder(id);
    if (order.status === 'complete' || order.status === 'declined') return order;
    await setTimeout(100);
  }
}

console.log(
  `\nPlacing ${BASKETS.length} orders. One payment will time out and be retried, and one card will be declined.\n`,
);
const orders = BASKETS.map((basket, index) => ({
  id: 1001 + index,
  email: `customer${index}@example.com`,
  ...basket,
}));
await Promise.all(orders.map(placeOrder));

const outcomes = await Promise.all(orders.map(({ id }) => outcomeOf(id)));
console.log(`\n${outcomes.map(({ id, item, status }) => `Order ${id} (${item}): ${status}`).join('\n')}`);
console.log('\nThe code is in examples/demo.\n');
