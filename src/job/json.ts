/** What the compiler asks for in place of a value that JSON cannot carry. No value has this type. */
export interface NotJson<Advice extends string> {
  readonly 'is not JSON': Advice;
}

type Collection = ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>;
type Binary = ArrayBuffer | ArrayBufferView;

/** `T`, with each part that would not survive JSON turned into a compile error. Interfaces are fine. */
export type AsJson<T> = unknown extends T
  ? T
  : T extends string | number | boolean | null | undefined
    ? T
    : T extends Date
      ? NotJson<'pass date.toISOString()'>
      : T extends bigint
        ? NotJson<'pass String(value)'>
        : T extends Collection
          ? NotJson<'pass an array or a plain object'>
          : T extends Binary
            ? NotJson<'pass base64 text, or where the data is stored'>
            : T extends symbol | ((...args: never) => unknown)
              ? NotJson<'pass plain data, with no methods'>
              : T extends readonly (infer Item)[]
                ? Item[] extends T
                  ? readonly AsJson<Item>[]
                  : { [K in keyof T]: AsJson<T[K]> }
                : { [K in keyof T]: AsJson<T[K]> };

/** The arguments that enqueue a job whose `perform` takes `Args`. */
export type JsonArgs<Args extends readonly unknown[]> = { [K in keyof Args]: AsJson<Args[K]> };
