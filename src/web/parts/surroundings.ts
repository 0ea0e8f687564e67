import { createContext } from 'hono/jsx';

/** What any part of a page may need to know. */
export const Surroundings = createContext({
  /** By Redis's clock, when the page's data was read. */
  now: 0,
  readOnly: false,
  /** The address of Redis, and the app's prefix in it. */
  where: '',
  prefix: '',
  label: '',
});
