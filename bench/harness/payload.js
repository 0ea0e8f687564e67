/** The argument of every job, in every library: about 55 bytes of JSON. */
export function payload(id) {
  return { id, account: 'acme', action: 'sync-invoice' };
}

export function payloads(count) {
  return Array.from({ length: count }, (_, id) => payload(id));
}
