// A module that a development server evaluates again after each edit. Its URL says which edit this is.
import { Yardmaster } from 'yardmaster';

const edit = Number(new URL(import.meta.url).searchParams.get('edit'));

// biome-ignore lint/suspicious/noAssignInExpressions: this is the documented pattern.
export const app = (globalThis.app ??= new Yardmaster({ hotReload: true }));
export const Report = app.worker({ name: 'Report', perform: () => process.emit('performed', edit) });
await app.start();
