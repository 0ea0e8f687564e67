// The attributes that a selector can ask about, under GitLab's names for them.
import { type Attributes, RESOURCE_BOUNDARIES, URGENCIES } from './attributes.js';
import { generatedQueue } from './queues.js';

export type SelectorAttribute =
  | 'feature_category'
  | 'has_external_dependencies'
  | 'name'
  | 'queue_namespace'
  | 'resource_boundary'
  | 'tags'
  | 'urgency'
  | 'worker_name';

export interface Selectable {
  /** A worker's values: one as a rule, none if it left the attribute out, any number of tags. */
  valuesOf(worker: Attributes): readonly string[];
  /** Every possible value, where the list is closed. */
  readonly choices?: readonly string[];
  /** Values that no worker can have, but that rules written for older GitLab versions still name. */
  readonly retired?: readonly string[];
}

const optional = (value: string | undefined): string[] => (value === undefined ? [] : [value]);

export const SELECTABLE: Readonly<Record<SelectorAttribute, Selectable>> = {
  feature_category: { valuesOf: (worker) => optional(worker.featureCategory) },
  has_external_dependencies: {
    valuesOf: (worker) => [String(worker.hasExternalDependencies)],
    choices: ['true', 'false'],
  },
  name: { valuesOf: (worker) => [generatedQueue(worker)] },
  queue_namespace: { valuesOf: (worker) => optional(worker.queueNamespace) },
  resource_boundary: { valuesOf: (worker) => [worker.resourceBoundary], choices: RESOURCE_BOUNDARIES },
  tags: { valuesOf: (worker) => worker.tags },
  urgency: { valuesOf: (worker) => [worker.urgency], choices: URGENCIES, retired: ['default', 'none'] },
  worker_name: { valuesOf: (worker) => [worker.name] },
};

export function isSelectable(name: string): name is SelectorAttribute {
  return Object.hasOwn(SELECTABLE, name);
}
