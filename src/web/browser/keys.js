const $ = (selector) => document.querySelector(selector);

const KEYS = {
  '/': () => ($('input[name=text]') ? $('input[name=text]').select() : location.assign('jobs#search')),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  '?': () => $('#keys').togglePopover(),
};

export function listenToKeys() {
  if (location.hash === '#search') $('input[name=text]')?.focus();
  addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === 'Escape' && !$(':popover-open')) {
      document.activeElement.blur();
      $('#close')?.click();
    } else if (Object.hasOwn(KEYS, event.key) && !event.target.matches('input')) {
      event.preventDefault();
      KEYS[event.key]();
    }
  });
}

/** To a row's first link, which Enter then follows. */
function moveFocus(step) {
  const rows = [...document.querySelectorAll('tbody tr:has(a)')];
  const at = rows.indexOf(document.activeElement.closest('tr'));
  rows[at < 0 ? 0 : at + step]?.querySelector('a').focus();
}
