import { Yardmaster } from 'yardmaster';

/** Workers name no queue. These rules pick one from what each worker says about itself. */
export const app = new Yardmaster({
  queueRouting: {
    alpha: 'urgency=high',
    beta: 'has_external_dependencies=true',
  },
});
