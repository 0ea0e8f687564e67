import { YardmasterError } from '../../support/errors.js';

export function cancelled(): YardmasterError {
  return new YardmasterError('CANCELLED', 'The job was cancelled.');
}
