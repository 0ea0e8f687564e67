import { link } from '../params.js';
import { ActionLink } from './text.js';

export function selectorFor(worker: string): string | undefined {
  // Any other name would be read as more of a selector, and cover other workers.
  return /^[\w:./-]+$/.test(worker) ? `worker_name=${worker}` : undefined;
}

interface Props {
  worker: string;
  args?: Record<string, string>;
  isProminent?: boolean;
}

/** Start a rule that is filled in for these jobs. */
export function RuleLinks({ worker, args, isProminent }: Props) {
  const selector = selectorFor(worker);
  if (!selector) return null;
  return (
    <>
      <ActionLink
        href={link('rule', { action: 'hold', selector, args })}
        kind={isProminent ? 'primary' : undefined}
      >
        Hold
      </ActionLink>
      <ActionLink href={link('rule', { action: 'throttle', selector, args })}>Throttle</ActionLink>
    </>
  );
}
