// The quickest for both peers of the pairs tried, with slices of 100 to 5,000 and one to four in flight.
const SLICE = 250;
const SLICES_IN_FLIGHT = 4;

/** The peers' bulk calls take one slice. With several in flight, Node builds one while Redis stores another. */
export async function sendInSlices(items, send) {
  let next = 0;
  async function sender() {
    while (next < items.length) {
      const slice = items.slice(next, next + SLICE);
      next += SLICE;
      await send(slice);
    }
  }
  await Promise.all(Array.from({ length: SLICES_IN_FLIGHT }, sender));
}
