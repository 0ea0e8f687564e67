// Stands in for the shop's database: a file for each order, which every process can read.
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';

const FOLDER = 'data/orders';

export interface Order {
  id: number;
  email: string;
  item: string;
  cents: number;
  card: string;
  status: 'placed' | 'paid' | 'declined' | 'shipped' | 'complete';
}

export async function findOrder(id: number): Promise<Order> {
  return JSON.parse(await readFile(`${FOLDER}/${id}.json`, 'utf8'));
}

export async function saveOrder(order: Order): Promise<void> {
  // Renamed into place, so that a reader never sees half an order.
  const draft = `${FOLDER}/${randomUUID()}.tmp`;
  await mkdir(FOLDER, { recursive: true });
  await writeFile(draft, JSON.stringify(order));
  await rename(draft, `${FOLDER}/${order.id}.json`);
}
