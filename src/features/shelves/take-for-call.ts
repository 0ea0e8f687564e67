/** Each job may have locks to free, and a line to leave or join. */
const MOST_JOBS = 250;
const MOST_BYTES = 1024 * 1024;

/** Removes from `jobs`, and returns, the first few: as many as one script should edit. */
export function takeForCall<Job extends { readonly member: Buffer }>(jobs: Job[], most = MOST_JOBS): Job[] {
  let bytes = 0;
  const last = jobs.findIndex(({ member }) => {
    bytes += member.length;
    return bytes >= MOST_BYTES;
  });
  return jobs.splice(0, Math.min(last < 0 ? jobs.length : last + 1, most, MOST_JOBS));
}
