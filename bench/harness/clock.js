/** Milliseconds on the system's monotonic clock, so readings from different processes can be subtracted. */
export function now() {
  return Number(process.hrtime.bigint()) / 1e6;
}
