import { threadId } from 'node:worker_threads';
import { app } from '../app.js';
import { decodePhoto, PHOTO_SIZE, type PhotoName } from '../services/photos.js';

const [COLUMNS, ROWS] = [30, 9];
const [CELL_WIDTH, CELL_HEIGHT] = [PHOTO_SIZE / COLUMNS, PHOTO_SIZE / ROWS];
const SHADES = ' .:-=+*#%@';

export const MakeThumbnail = app.worker({
  name: 'MakeThumbnailWorker',
  featureCategory: 'media',
  // This routes it to the thread capsule, where a timeout can stop even a busy loop.
  resourceBoundary: 'cpu',
  timeout: '30s',
  keepResult: '1h',

  perform(job, photo: PhotoName) {
    const pixel = decodePhoto(photo);
    const shade = (column: number, row: number) => {
      let sum = 0;
      for (let y = 0; y < CELL_HEIGHT; y++)
        for (let x = 0; x < CELL_WIDTH; x++) sum += pixel(column * CELL_WIDTH + x, row * CELL_HEIGHT + y);
      return SHADES[Math.round((sum / CELL_WIDTH / CELL_HEIGHT) * (SHADES.length - 1))];
    };
    const line = (row: number) => Array.from({ length: COLUMNS }, (_, column) => shade(column, row)).join('');
    const thumbnail = Array.from({ length: ROWS }, (_, row) => line(row));
    job.log.info(`Shrank "${photo}" on thread ${threadId}`);
    return thumbnail;
  },
});
