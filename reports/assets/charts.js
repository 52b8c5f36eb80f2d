// Draws a trial's ChartData (see reports/html/series.ts) with uPlot. The colours suit both themes.
/* global uPlot */
/* exported drawCharts */

const COLOURS = ['#3b82f6', '#d97706', '#10a37f', '#a855f7', '#e11d74', '#0891b2'];
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];
const AXIS = {
  stroke: '#7d8694',
  font: '11px system-ui, sans-serif',
  grid: { stroke: '#7d869426', width: 1 },
  ticks: { show: false },
};
const HEIGHT = 150;

function drawCharts(place) {
  const { bucketMs, buckets, faults, charts } = JSON.parse(place.dataset.charts);
  const seconds = Array.from({ length: buckets }, (_, bucket) => ((bucket + 0.5) * bucketMs) / 1000);
  for (const { title, level, lines } of charts) {
    const figure = place.appendChild(document.createElement('figure'));
    figure.appendChild(document.createElement('figcaption')).textContent = title;
    const values = Object.values(lines).map(valuesOf);
    const options = {
      width: 300,
      height: HEIGHT,
      scales: {
        x: { time: false, range: [0, (buckets * bucketMs) / 1000] },
        y: { range: (_, __, max) => [0, Math.max(1, max ?? 0) * 1.1] },
      },
      axes: [
        { ...AXIS, size: 24, values: (_, ticks) => ticks.map((tick) => `${tick} s`) },
        { ...AXIS, size: 48 },
      ],
      cursor: { y: false, drag: { x: false } },
      series: [
        { label: 's' },
        ...Object.keys(lines).map((label, index) => ({
          label,
          stroke: COLOURS[index % COLOURS.length],
          dash: DASHES[index % DASHES.length],
          width: 1.5,
          spanGaps: level,
          paths: level && uPlot.paths.stepped({ align: 1 }),
          points: { show: values[index].includes(null), size: 4 },
        })),
      ],
      legend: { markers: { dash: (_, index) => ['solid', 'dashed', 'dotted', 'double'][(index - 1) % DASHES.length] } },
      hooks: { drawClear: [(plot) => shadeFaults(plot, faults)] },
    };
    const plot = new uPlot(options, [seconds, ...values], figure);
    const fit = () => figure.clientWidth > 0 && plot.setSize({ width: figure.clientWidth, height: HEIGHT });
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(figure);
  }
  if (faults.length === 0) return;
  const spans = faults.map(({ name, from, to }) => `${name}, ${from < to ? `${from / 1000} to` : 'at'} ${to / 1000} s`);
  place.appendChild(document.createElement('p')).textContent = `Shaded: ${spans.join('; ')}`;
}

function valuesOf(line) {
  return line.split(' ').flatMap((run) => {
    const [text, count = 1] = run.split('*');
    return Array(Number(count)).fill(text === '' ? null : Number(text));
  });
}

function shadeFaults(plot, faults) {
  plot.ctx.save();
  plot.ctx.fillStyle = '#ef444438';
  for (const { from, to } of faults) {
    const [left, right] = [from, to].map((ms) => plot.valToPos(ms / 1000, 'x', true));
    plot.ctx.fillRect(left, plot.bbox.top, Math.max(3 * devicePixelRatio, right - left), plot.bbox.height);
  }
  plot.ctx.restore();
}
