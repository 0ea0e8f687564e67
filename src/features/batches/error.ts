import { YardmasterError } from '../../support/errors.js';

/** `app.batch()` stopped part of the way. It has the `code` of its `cause`. */
export class BatchError extends YardmasterError {
  /** The batch, for `app.admin.cancelBatch()`. */
  readonly id: string;

  /** @internal */
  constructor(cause: Error, id: string) {
    const code = cause instanceof YardmasterError ? cause.code : 'ENQUEUE_FAILED';
    const state = `Batch ${id} is left unfinished, and any jobs that it has still run: see error.id.`;
    super(code, `${cause.message} (${state})`, { cause });
    this.id = id;
  }
}
