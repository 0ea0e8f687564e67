// Stands in for a parcel carrier whose API takes one booking a second.
import { setTimeout } from 'node:timers/promises';

let nextFreeAt = 0;

/** Resolves to the tracking number, or to nothing if the caller must slow down. */
export async function bookParcel(orderId: number): Promise<string | undefined> {
  if (Date.now() < nextFreeAt) return undefined;
  nextFreeAt = Date.now() + 1000;
  await setTimeout(100);
  return `PCL-${orderId}`;
}
