import { types } from 'node:util';

/**
 * Makes `instanceof` know the instances of `Class` from any copy of this package: a bundler such as Next.js's
 * makes several. A subclass is still known only by its own identity, unless it has a brand too.
 * An error from a release that had no brands is known by its name, if it also has all of `fields`.
 */
export function brand(Class: { readonly prototype: object }, name: string, fields?: readonly string[]): void {
  const mark = Symbol.for(`yardmaster.${name}`);
  const isUnbranded = (value: object) =>
    types.isNativeError(value) &&
    // Unlike reading the name, this runs no getter, which might throw.
    Object.getOwnPropertyDescriptor(value, 'name')?.value === name &&
    (fields?.every((field) => Object.hasOwn(value, field)) ?? false);

  Object.defineProperty(Class.prototype, mark, { value: true });
  Object.defineProperty(Class, Symbol.hasInstance, {
    value(this: unknown, value: object): boolean {
      if (this !== Class) return Function.prototype[Symbol.hasInstance].call(this, value);
      return Object(value) === value && (mark in value || isUnbranded(value));
    },
  });
}
