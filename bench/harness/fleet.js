// The generated workers of a large application, and a routing table of the size that such an application has.
export const FLEET_SIZE = 270;

export const FLEET_ROUTING = {
  foxtrot: 'feature_category=search',
  alpha: 'resource_boundary=cpu&urgency=high',
  beta: 'urgency=high',
  charlie: 'resource_boundary=memory',
  delta: 'resource_boundary=cpu&urgency=low',
  echo: 'urgency=low&has_external_dependencies=false|tags=batch',
};

// The lengths share no factor, so that every combination occurs.
const URGENCIES = ['low', 'high', 'low', 'throttled', 'low'];
const BOUNDARIES = ['unknown', 'cpu', 'unknown', 'memory'];
const CATEGORIES = ['billing', 'search', 'imports', 'accounts', 'reports', 'webhooks', 'storage'];

/** `queue` is the one that the worker has where each has its own. */
export function generateWorkers(count) {
  return Array.from({ length: count }, (_, index) => ({
    name: `Task${index}Worker`,
    queue: `task${index}`,
    urgency: URGENCIES[index % URGENCIES.length],
    resourceBoundary: BOUNDARIES[index % BOUNDARIES.length],
    featureCategory: CATEGORIES[index % CATEGORIES.length],
    hasExternalDependencies: index % 9 === 8,
    tags: index % 11 === 10 ? ['batch'] : [],
  }));
}

/** The two ways to lay a fleet out. Both are compared with BullMQ's queue per worker, which is run once. */
export function fleetCases(rows) {
  return [
    { name: 'a queue each', queuePerWorker: true, libraries: ['yardmaster', 'bullmq'], rows },
    { name: 'routed', libraries: ['yardmaster'], peersFrom: 'a queue each', rows },
  ];
}
