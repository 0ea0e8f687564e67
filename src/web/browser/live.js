// Keeps a page's figures fresh, and says so when it cannot.
import { fetchPage, roughDuration } from './shared.js';

const INTERVAL = 2000;
/** Longer than the server waits for Redis. */
const PATIENCE = 10_000;

const $ = (selector) => document.querySelector(selector);

let readAt;
let isPaused = false;

export function keepLive(onChange) {
  if (document.body.dataset.age) readAt = Date.now() - Number(document.body.dataset.age);
  showAge();
  setInterval(showAge, 1000);
  setTimeout(async function refresh() {
    if (!document.body.hasAttribute('data-refresh')) return;
    if (!document.hidden) {
      await update().catch(() => showOutage('The dashboard cannot be reached.'));
      onChange();
      showAge();
    }
    setTimeout(refresh, INTERVAL);
  }, INTERVAL);
}

async function update() {
  const page = await fetchPage(location.href, AbortSignal.timeout(PATIENCE));
  const outage = page.querySelector('#outage-reason').textContent;
  showOutage(outage);
  if (outage) return;
  const regions = [...page.querySelectorAll('[data-live]')];
  const layoutOf = (root) => Array.from(root.querySelectorAll('[data-live]'), ({ id }) => id).join();
  const isOver = !page.body.hasAttribute('data-refresh');
  // An action that this visitor started has ended, and has changed what the page lists.
  const isOutdated = isOver && new URLSearchParams(location.search).has('done');
  if (readAt === undefined || isOutdated || layoutOf(page) !== layoutOf(document)) {
    // Unlike a reload, this never posts a form again.
    return location.replace(location.href.split('#')[0]);
  }

  // A region that grows would move those below it, so none changes above the one that is in use.
  const inUse = regions.findLastIndex(({ id }) => isInUse(document.getElementById(id)));
  regions.forEach((region, at) => {
    const old = document.getElementById(region.id);
    if ((at > inUse || region.id === 'counts') && !old.isEqualNode(region)) old.replaceWith(region);
  });
  document.body.toggleAttribute('data-refresh', !isOver);
  isPaused = inUse >= 0;
  if (!isPaused) readAt = Date.now();
}

function isInUse(region) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && selection.containsNode(region, true);
  // On a touch screen, whatever was last tapped stays hovered.
  const isPointedAt =
    matchMedia('(hover: hover)').matches && region.querySelector('tbody:hover, .button:hover, .u-over:hover');
  return isSelected || isPointedAt || region.querySelector(':focus-visible');
}

function showOutage(reason) {
  document.body.classList.toggle('stale', Boolean(reason));
  $('#outage').hidden = !reason;
  $('#outage-reason').textContent = reason;
}

function showAge() {
  if (readAt === undefined) return;
  const age = roughDuration(Math.max(1, Math.round((Date.now() - readAt) / 1000)) * 1000);
  $('#age').textContent = `${isPaused ? 'Paused, read' : 'Read'} ${age} ago`;
  $('#outage-age').textContent = `The data below is ${age} old.`;
}
