// Every page works without this script. It adds charts, live figures, keys, and searches that go on by themselves.
import { drawCharts } from './charts.js';
import { followForm } from './command.js';
import { listenToKeys } from './keys.js';
import { keepLive } from './live.js';
import { continueSearch } from './search.js';

const root = document.documentElement;

// Before the first paint, so that the other theme never flashes.
root.classList.add('has-script');
root.dataset.theme = localStorage.getItem('yardmaster-theme') ?? '';

function toggleTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = isDark ? 'light' : 'dark';
  localStorage.setItem('yardmaster-theme', root.dataset.theme);
  drawCharts();
}

function enhance() {
  drawCharts();
  for (const time of document.querySelectorAll('time')) time.title = new Date(time.dateTime).toString();
  for (const place of document.querySelectorAll('[data-local]')) {
    const format = { weekday: 'short', hour: '2-digit', minute: '2-digit' };
    place.textContent = `, ${new Date(Number(place.dataset.local)).toLocaleString('en-GB', format)} here`;
  }
}

addEventListener('DOMContentLoaded', () => {
  document.querySelector('#theme').addEventListener('click', toggleTheme);
  addEventListener('resize', drawCharts);
  enhance();
  listenToKeys();
  keepLive(enhance);
  followForm();
  continueSearch();
});
