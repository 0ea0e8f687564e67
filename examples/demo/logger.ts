import type { Logger } from 'yardmaster';

/** No job logs its shop: that comes from the job's context. */
function print({ shop = '-', worker = 'server', error }: Record<string, unknown>, message: string): void {
  const cause = error ? `: ${(error as Error).message}` : '';
  console.log(`   ${String(shop).padEnd(7)} ${String(worker).padEnd(21)} ${message}${cause}`);
}

/** Short lines for the tour, and few of the server's own. In production leave `logger` out, or pass pino. */
export const logger: Logger = {
  debug() {},
  info: (fields, message) => fields.jid && print(fields, message),
  warn: print,
  error: print,
};
