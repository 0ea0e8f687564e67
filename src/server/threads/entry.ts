// The module that a job thread starts with, unless the app is bundled. See resident.ts for what follows.
import { loadApp } from '../../loader/load-app.js';
import { type ThreadData, threadData } from './protocol.js';

export const app = await loadApp((threadData as ThreadData).require);
