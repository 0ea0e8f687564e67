import { defineConfig } from 'vitest/config';
import { findRedisProgram } from './src/cli/dev/redis-program.ts';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    env: { REDIS_SERVER: process.env.REDIS_SERVER ?? findRedisProgram() },
    // Tests mostly wait for Redis and child processes, so more files than cores can run at once.
    maxWorkers: 4,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
    // Tests import 'yardmaster' as users do, and Node loads the built package untransformed.
    server: { deps: { external: [/\/dist\//] } },
  },
});
