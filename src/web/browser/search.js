// Follows a search's "Keep searching" link until a page is full, with a button to stop.
import { fetchPage } from './shared.js';

const ENOUGH_ROWS = 50;

export async function continueSearch() {
  const stop = new AbortController();
  for (;;) {
    const next = document.querySelector('[data-unfinished]');
    if (!next) return;
    const button = document.querySelector('#stop-search');
    button.addEventListener('click', () => stop.abort());
    [next.hidden, button.hidden] = [true, false];
    const page = await fetchPage(next.href, stop.signal).catch(() => undefined);
    [next.hidden, button.hidden] = [false, true];
    const results = page?.querySelector('#results');
    if (!results || !merge(results)) return;
  }
}

/** Keeps the rows that are on show. False once there are enough. */
function merge(results) {
  const [shown, found] = [document.querySelector('#results table'), results.querySelector('table')];
  if (!shown) {
    document.querySelector('#results').replaceWith(results);
    return true;
  }
  if (found && found.tHead.textContent !== shown.tHead.textContent)
    document.querySelector('#scan').before(found);
  else if (found) shown.tBodies[0].append(...found.tBodies[0].rows);
  document.querySelector('#scan').replaceWith(results.querySelector('#scan'));
  return document.querySelectorAll('#results tbody tr').length < ENOUGH_ROWS;
}
