import uPlot from 'uplot';
import { roughDuration } from './shared.js';

const HEIGHT = 150;
const LABEL_WIDTH = 48;
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const DURATION_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400, 604_800].map(
    (seconds) => seconds * 1000,
  ),
);

/** By figure. */
const drawn = new Map();

/** Draws the figures that are new, or whose width or theme has changed. */
export function drawCharts() {
  const look = `${innerWidth} ${colour('text')}`;
  for (const [figure, chart] of drawn) {
    if (figure.isConnected && chart.look === look) continue;
    chart.plot.destroy();
    drawn.delete(figure);
  }
  for (const figure of document.querySelectorAll('[data-chart]'))
    if (!drawn.has(figure)) drawn.set(figure, { look, plot: draw(figure) });
}

/** A canvas cannot read light-dark(), so an element resolves it. */
function colour(name) {
  document.head.style.color = `var(--${name})`;
  return getComputedStyle(document.head).color;
}

function draw(figure) {
  const { unit, target, marks, times, series } = JSON.parse(figure.dataset.chart);
  const format = (value) => (unit === 'ms' ? roughDuration(value) : COMPACT.format(value) + unit);
  const axis = {
    stroke: colour('muted'),
    font: '11px system-ui',
    ticks: { show: false },
    grid: { stroke: colour('line'), width: 1 },
  };
  const clock = times.at(-1) - times[0] > 2 * 86_400_000 ? { weekday: 'short' } : { timeStyle: 'short' };
  const lines = series.map(({ label, values }, at) => ({
    label,
    stroke: colour({ failed: 'bad', waiting: 'rule' }[label] ?? (at === 0 ? 'text' : 'action')),
    width: 1.5,
    value: (_plot, value, _series, point) => {
      const shown = point === null ? values.at(-1) : value;
      return shown === null ? '–' : format(shown);
    },
  }));
  const options = {
    width: figure.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [12, 16, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_plot, _least, most) => [0, Math.max(most, target ?? 0, 1) * 1.1] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: 70,
        grid: { show: false },
        values: (_plot, ticks, _axis, _space, step) =>
          ticks.map((at) =>
            new Date(at).toLocaleString('en-GB', step < 60_000 ? { timeStyle: 'medium' } : clock),
          ),
      },
      {
        ...axis,
        size: 52,
        ...(unit === 'ms' && { incrs: DURATION_STEPS }),
        values: (_plot, ticks) => ticks.map(format),
      },
    ],
    series: [
      {
        class: 'when',
        label: 'at',
        value: (_plot, at) => (at ? new Date(at).toLocaleTimeString('en-GB') : 'latest'),
      },
      ...lines,
    ],
    hooks: { draw: [(plot) => annotate(plot, target, marks)] },
  };
  return new uPlot(options, [times, ...series.map(({ values }) => values)], figure);
}

function annotate(plot, target, marks) {
  const { left, top, width, height } = plot.bbox;
  if (target) {
    const y = plot.valToPos(target, 'y', true);
    dashed(
      plot.ctx,
      'warn',
      'target',
      [left + LABEL_WIDTH * devicePixelRatio, y],
      [left, y],
      [left + width, y],
    );
  }
  let labelledFrom = Infinity;
  for (const { at, label } of marks.toSorted((a, b) => b.at - a.at)) {
    const x = Math.min(left + width, plot.valToPos(at, 'x', true));
    const hasRoom = labelledFrom - x > LABEL_WIDTH * devicePixelRatio;
    if (hasRoom) labelledFrom = x;
    dashed(plot.ctx, 'rule', hasRoom ? label : '', [x, top], [x, top], [x, top + height]);
  }
}

function dashed(pen, tone, label, labelEnd, from, to) {
  const scale = devicePixelRatio;
  pen.save();
  Object.assign(pen, { strokeStyle: colour(tone), fillStyle: colour(tone), lineWidth: scale });
  Object.assign(pen, { font: `${11 * scale}px system-ui`, textAlign: 'right', textBaseline: 'bottom' });
  pen.setLineDash([4 * scale, 4 * scale]);
  pen.stroke(new Path2D(`M${from}L${to}`));
  pen.fillText(label, ...labelEnd);
  pen.restore();
}
