// Stands in for a payment provider. Like a real one, it has test cards that misbehave.
import { setTimeout } from 'node:timers/promises';

export const CARDS = { good: 'card_ok', declined: 'card_declined', timesOutOnce: 'card_timeout' };

const seenKeys = new Set<string>();

/** A repeat of the same `idempotencyKey` charges nothing more. */
export async function charge(
  payment: { card: string; cents: number; idempotencyKey: string },
  signal: AbortSignal,
): Promise<'paid' | 'declined'> {
  const isRepeat = seenKeys.has(payment.idempotencyKey);
  seenKeys.add(payment.idempotencyKey);
  await setTimeout(200, undefined, { signal });
  if (payment.card === CARDS.timesOutOnce && !isRepeat) throw new Error('The payment provider timed out');
  return payment.card === CARDS.declined ? 'declined' : 'paid';
}
