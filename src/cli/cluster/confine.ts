import type { CapsuleConfig, ServerConfig } from '../../config/config.js';

/**
 * For `run --confine`, where `-q` names the queues of the whole process. Each capsule keeps those of its own
 * that are among them, the default capsule takes the rest, and a capsule left with none is not run.
 */
export function confine(settings: ServerConfig): ServerConfig {
  const [first, ...others] = settings.capsules as [CapsuleConfig, ...CapsuleConfig[]];
  const group = first.queues?.weights;
  if (!group) return settings;
  const capsules = [
    keep(first, (queue) => !others.some(({ queues }) => queues?.weights.has(queue))),
    ...others.map((capsule) => keep(capsule, (queue) => group.has(queue))),
  ];
  return { ...settings, capsules: capsules.flat() };
}

function keep(capsule: CapsuleConfig, isKept: (queue: string) => boolean): CapsuleConfig[] {
  const { strict = false, weights = [] } = capsule.queues ?? {};
  const kept = new Map([...weights].filter(([queue]) => isKept(queue)));
  return kept.size > 0 ? [{ ...capsule, queues: { strict, weights: kept } }] : [];
}
