export const URGENCIES = ['high', 'low', 'throttled'] as const;
export const RESOURCE_BOUNDARIES = ['cpu', 'memory', 'unknown'] as const;

export type Urgency = (typeof URGENCIES)[number];
export type ResourceBoundary = (typeof RESOURCE_BOUNDARIES)[number];

/** What a worker says about itself: all that selectors and routing can see. Plain JSON. */
export interface Attributes {
  readonly name: string;
  readonly urgency: Urgency;
  readonly resourceBoundary: ResourceBoundary;
  readonly hasExternalDependencies: boolean;
  readonly idempotent: boolean;
  readonly tags: readonly string[];
  readonly featureCategory?: string;
  readonly queueNamespace?: string;
  /** Always goes to `mailers`. */
  readonly mailer?: boolean;
  /** Pinned to this queue, outside routing. */
  readonly queue?: string;
}
