// The timeline's chart: replica plots and a lane for each actor, on a shared time axis. Each track is
// drawn TRACK_WIDTH units wide and stretched to fit, so nothing has to be measured.

import { h } from '../dom.js';
import { DAY, SECOND, dayOf, nameOf, needsDate, plural, timeOfDay } from '../format.js';
import { banner } from '../widgets.js';
import { fightOf, isWithin, lanesOf, roleOf, ticksOf } from './model.js';

/** @typedef {import('./model.js').Change} Change */
/** @typedef {import('./model.js').Period} Period */

const TRACK_WIDTH = 1000;
const PLOTS_SHOWN = 3;
/** A drag shorter than this fraction of the width counts as a click. */
const MIN_DRAG = 0.01;

/** Returns the position of a time within a period, from 0 to 1. @param {Period} period */
const fractionOf = ({ from, to }, at) => Math.min(Math.max((at - from) / (to - from), 0), 1);
const xOf = (period, at) => Math.round(fractionOf(period, at) * TRACK_WIDTH);
const percent = (fraction) => `${(fraction * 100).toFixed(2)}%`;
const trackSVG = (...paths) => h('svg', { viewBox: `0 0 ${TRACK_WIDTH} 100`, preserveAspectRatio: 'none', 'aria-hidden': true }, paths);

/**
 * @param {{changes: Change[], series: import('./model.js').Series[], period: Period}} data
 * @param {import('./timeline.js').ViewState} state
 * @param {(changes: Partial<import('./timeline.js').ViewState>) => void} update
 */
export function chart({ changes, series, period }, state, update) {
  const track = (candidates, ...content) => h('div.track', pointerHandlers(period, candidates, state, update), content);
  const { size, times } = ticksOf(period);
  const left = (at) => `left: ${percent(fractionOf(period, at))}`;
  // Plot the workloads that were scaled in this period. If there are none, plot the first whose ready count changed.
  const plots = series.filter(({ desired }, i) => i === 0 || desired.some((step) => isWithin(period, step))).slice(0, PLOTS_SHOWN);
  return [
    plots.map((plot) => fightBanner(plot, period)),
    h('div.chart',
      h('div.gridlines', times.map((at) => h('i', { style: left(at) }))),
      h('div.axis', h('span'), h('div', times.map((at) => h('span', { style: left(at) }, tickLabel(at, size))))),
      plots.map((plot) => replicaPlot(plot, period, track)),
      series.length > plots.length && h('p.unplotted', `Not plotted: ${plural(series.length - plots.length, 'more workload')}. Search for one to see it.`),
      lanesOf(changes).map(([actor, actorChanges]) => h('div.lane', { class: `role-${roleOf(actor)}`, key: actor },
        h('button', {
          type: 'button', title: `List only what ${actor} did`, 'aria-pressed': actor === state.actor,
          onclick: () => update({ actor: actor === state.actor ? '' : actor }),
        }, h('span', actor), h('small', actorChanges.length.toLocaleString('en'))),
        track(actorChanges, trackSVG(h('path.marks', { d: marksOf(actorChanges, period) }))))),
      h('div.overlay',
        state.selected && isWithin(period, state.selected) && h('i.cursor', { style: left(state.selected.at) }),
        state.drag && h('i.brush', { style: `left: ${percent(Math.min(...state.drag))}; right: ${percent(1 - Math.max(...state.drag))}` }))),
  ];
}

/** @param {number} at @param {number} size the interval between ticks */
function tickLabel(at, size) {
  if (size >= DAY) return dayOf(at);
  return [needsDate(at) && h('small', dayOf(at)), size < SECOND ? new Date(at).toISOString().slice(14, 21) : timeOfDay(at)];
}

/** Returns an SVG path with one stroke for each x position that has changes. @param {Change[]} changes @param {Period} period */
const marksOf = (changes, period) => [...new Set(changes.map(({ at }) => xOf(period, at)))].map((x) => `M${x} 28v44`).join('');

/** Returns a track's pointer handlers: dragging zooms in, and clicking selects the nearest change. */
function pointerHandlers(period, candidates, state, update) {
  const fractionAt = (event) => {
    const { left, right } = event.currentTarget.getBoundingClientRect();
    return fractionOf({ from: left, to: right }, event.clientX);
  };
  const timeAt = (fraction) => period.from + fraction * (period.to - period.from);
  return {
    onpointerdown(event) {
      event.currentTarget.setPointerCapture(event.pointerId);
      update({ drag: [fractionAt(event), fractionAt(event)] });
    },
    onpointermove: (event) => state.drag && update({ drag: [state.drag[0], fractionAt(event)] }),
    onpointercancel: () => update({ drag: null }),
    onpointerup(event) {
      if (!state.drag) return;
      const [start, end] = [state.drag[0], fractionAt(event)].sort((a, b) => a - b);
      const distance = ({ at }) => Math.abs(at - timeAt(start));
      if (end - start >= MIN_DRAG) update({ drag: null, zoom: { from: timeAt(start), to: Math.max(timeAt(end), timeAt(start) + SECOND / 2) } });
      else update({ drag: null, selected: candidates.reduce((best, next) => distance(next) < distance(best) ? next : best, candidates[0]) });
    },
  };
}

function fightBanner({ object, desired }, period) {
  const fight = fightOf(desired.filter((step) => isWithin(period, step)));
  return fight && banner('warn', `Conflicting scaling of ${object.kind} ${object.name}.`, `${fight.actors.join(' and ')} have undone each other's scaling ${fight.undone} times.`);
}

/**
 * Returns the replica count at the start of a period, and the steps within the period.
 * @param {import('./model.js').Step[]} steps
 * @param {Period} period
 */
function clipped(steps, period) {
  const start = steps.findLast(({ at }) => at < period.from)?.to ?? steps[0]?.from ?? 0;
  return { start, steps: steps.filter((step) => isWithin(period, step)) };
}

function replicaPlot(series, period, track) {
  const [desired, ready] = [series.desired, series.ready].map((steps) => clipped(steps, period));
  const maxReplicas = [...desired.steps, ...ready.steps].reduce((high, step) => Math.max(high, step.to), Math.max(desired.start, ready.start, 1));
  const yOf = (replicas) => (90 - 76 * replicas / maxReplicas).toFixed(1);
  const stepPath = ({ start, steps }) => `M0 ${yOf(start)}${steps.map(({ at, to }) => `H${xOf(period, at)}V${yOf(to)}`).join('')}H${TRACK_WIDTH}`;
  const byActor = Map.groupBy(desired.steps, (step) => step.change.actor);
  return h('div.plot',
    h('div.caption',
      h('b', { title: nameOf(series.object) }, series.object.name), h('small', `${series.object.kind} in ${series.object.namespace}`),
      h('small', series.desired.length > 0 && [h('i.swatch.desired'), 'desired'], h('i.swatch.ready'), 'ready replicas')),
    track((desired.steps.length ? desired : ready).steps.map((step) => step.change),
      trackSVG(
        h('path.ready', { d: `${stepPath(ready)}V${yOf(0)}H0Z` }),
        series.desired.length > 0 && h('path.desired', { d: stepPath(desired) }),
        [...byActor].map(([actor, steps]) =>
          h('path.dots', { class: `role-${roleOf(actor)}`, d: steps.map(({ at, to }) => `M${xOf(period, at)} ${yOf(to)}h.01`).join('') }))),
      [0, maxReplicas].map((replicas) => h('span.level', { style: `top: ${yOf(replicas)}%` }, replicas))));
}
