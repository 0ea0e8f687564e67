// The checks of Redis itself. INFO has nearly all that they need, as hosted services forbid CONFIG.
import type { Connection } from '../../store/connection.js';
import { formatBytes } from '../../support/bytes.js';
import { type Finding, ok, problem, unknown, warning } from './finding.js';

type Info = Readonly<Record<string, string | undefined>>;

/** Shares of the memory that Redis may use. */
const [FILLING, FULL] = [0.8, 0.95];

export async function examineRedis(connection: Connection): Promise<Finding[]> {
  const text = await connection.callIfAllowed((redis) => redis.info());
  if (text === undefined) {
    const blind = (['eviction', 'persistence', 'memory'] as const).map((check) =>
      unknown(
        check,
        'This user may not run INFO.',
        'Give it +info with ACL SETUSER, or ask as another user.',
      ),
    );
    return [ok('version', 'Redis is 7.0 or later, as it runs the scripts.'), ...blind];
  }
  const info: Info = Object.fromEntries(text.split('\r\n').map((line) => line.split(':')));
  const version = info.valkey_version ? `Valkey ${info.valkey_version}` : `Redis ${info.redis_version}`;
  return [
    ok('version', `${version} at ${connection.where}.`),
    eviction(info),
    await persistence(info, connection),
    memory(info),
  ];
}

function eviction({ maxmemory_policy: policy = 'noeviction' }: Info): Finding {
  if (policy === 'noeviction') return ok('eviction', 'Redis evicts nothing.');
  if (policy.startsWith('volatile'))
    return ok('eviction', `With maxmemory-policy ${policy}, a full Redis loses only some statistics.`);
  const fix = 'Run CONFIG SET maxmemory-policy noeviction, and keep that in its config file.';
  return problem('eviction', `With maxmemory-policy ${policy}, Redis deletes jobs when it is full.`, fix);
}

async function persistence(info: Info, connection: Connection): Promise<Finding> {
  if (info.aof_last_write_status === 'err' || info.rdb_last_bgsave_status === 'err') {
    const fix = "Check the disk's space and permissions. Redis's log has the cause.";
    return problem('persistence', "Redis's last write to disk failed.", fix);
  }
  if (info.aof_enabled === '1') return ok('persistence', 'The append-only file is on.');

  const fix = 'Run CONFIG SET appendonly yes, and keep that in its config file.';
  const [, schedule] =
    (await connection.callIfAllowed((redis) => redis.config('GET', 'save') as Promise<string[]>)) ?? [];
  return schedule === ''
    ? problem('persistence', 'Redis saves nothing to disk, so a restart loses every job.', fix)
    : warning(
        'persistence',
        'The append-only file is off, so a crash loses the jobs since any last snapshot.',
        fix,
      );
}

function memory(info: Info): Finding {
  const [used, maxmemory] = [Number(info.used_memory), Number(info.maxmemory)];
  const available = maxmemory || Number(info.total_system_memory);
  if (!available) return ok('memory', `Redis uses ${formatBytes(used)}, and has no maxmemory.`);
  const message = `Redis uses ${formatBytes(used)} of ${maxmemory ? 'its' : "its host's"} ${formatBytes(available)}.`;
  if (used < FILLING * available) return ok('memory', message);
  const fix = 'Give it more, or make room: add servers to drain the queues, or delete dead jobs.';
  return (used < FULL * available ? warning : problem)(
    'memory',
    `${message} Enqueues fail when it is full.`,
    fix,
  );
}
