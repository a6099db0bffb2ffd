// Replicas and a lane for each actor, over one axis of time. Each track is
// drawn ACROSS units wide and stretched to fit, so nothing has to be measured.

import { h } from '../dom.js';
import { DAY, SECOND, dayOf, exactTime, nameOf, plural, timeOfDay } from '../format.js';
import { banner } from '../widgets.js';
import { fightOf, isWithin, lanesOf, roleOf, ticksOf } from './model.js';

/** @typedef {import('./model.js').Change} Change */
/** @typedef {import('./model.js').Period} Period */

const ACROSS = 1000;
const PLOTS_SHOWN = 3;
/** A drag shorter than this share of the width is a click. */
const LEAST_DRAG = 0.01;

/** How far along a period a time is, from 0 to 1. @param {Period} period */
const shareOf = ({ from, to }, at) => Math.min(Math.max((at - from) / (to - from), 0), 1);
const xOf = (period, at) => Math.round(shareOf(period, at) * ACROSS);
const percent = (share) => `${(share * 100).toFixed(2)}%`;
const stretched = (...paths) => h('svg', { viewBox: `0 0 ${ACROSS} 100`, preserveAspectRatio: 'none', 'aria-hidden': true }, paths);

/**
 * @param {{changes: Change[], series: import('./model.js').Series[], period: Period}} data
 * @param {import('./timeline.js').Look} look
 * @param {(changes: Partial<import('./timeline.js').Look>) => void} change
 */
export function chart({ changes, series, period }, look, change) {
  const track = (candidates, ...content) => h('div.track', gestures(period, candidates, look, change), content);
  const { size, times } = ticksOf(period);
  const tickLabel = size >= DAY ? dayOf : size < SECOND ? (at) => exactTime(at).slice(3, -2) : timeOfDay;
  const left = (at) => `left: ${percent(shareOf(period, at))}`;
  // A workload that only started up is dull, so one is plotted only if none was scaled.
  const plots = series.filter(({ desired }, i) => i === 0 || desired.some((step) => isWithin(period, step))).slice(0, PLOTS_SHOWN);
  return [
    plots.map((plot) => fightBanner(plot, period)),
    h('div.chart',
      h('div.rules', times.map((at) => h('i', { style: left(at) }))),
      h('div.axis', h('span'), h('div', times.map((at) => h('span', { style: left(at) }, tickLabel(at))))),
      plots.map((plot) => replicaPlot(plot, period, track)),
      series.length > plots.length && h('p.unplotted', `Not plotted: ${plural(series.length - plots.length, 'more workload')}. Search for one to see it.`),
      lanesOf(changes).map(([actor, own]) => h('div.lane', { class: `role-${roleOf(actor)}`, key: actor },
        h('button', {
          type: 'button', title: `List only what ${actor} did`, 'aria-pressed': actor === look.actor,
          onclick: () => change({ actor: actor === look.actor ? '' : actor }),
        }, h('span', actor), h('small', own.length.toLocaleString('en'))),
        track(own, stretched(h('path.marks', { d: marksOf(own, period) }))))),
      h('div.overlay',
        look.selected && isWithin(period, look.selected) && h('i.cursor', { style: left(look.selected.at) }),
        look.drag && h('i.brush', { style: `left: ${percent(Math.min(...look.drag))}; right: ${percent(1 - Math.max(...look.drag))}` }))),
  ];
}

/** One stroke for all the changes that fall in the same place. */
const marksOf = (changes, period) => [...new Set(changes.map(({ at }) => xOf(period, at)))].map((x) => `M${x} 28v44`).join('');

/** A drag zooms in, and a click selects the nearest change. */
function gestures(period, candidates, look, change) {
  const shareAt = (event) => {
    const { left, right } = event.currentTarget.getBoundingClientRect();
    return shareOf({ from: left, to: right }, event.clientX);
  };
  const timeAt = (share) => period.from + share * (period.to - period.from);
  return {
    onpointerdown(event) {
      event.currentTarget.setPointerCapture(event.pointerId);
      change({ drag: [shareAt(event), shareAt(event)] });
    },
    onpointermove: (event) => look.drag && change({ drag: [look.drag[0], shareAt(event)] }),
    onpointercancel: () => change({ drag: null }),
    onpointerup(event) {
      if (!look.drag) return;
      const [start, end] = [look.drag[0], shareAt(event)].sort((a, b) => a - b);
      const distance = ({ at }) => Math.abs(at - timeAt(start));
      if (end - start >= LEAST_DRAG) change({ drag: null, zoom: { from: timeAt(start), to: Math.max(timeAt(end), timeAt(start) + SECOND / 2) } });
      else change({ drag: null, selected: candidates.reduce((best, next) => distance(next) < distance(best) ? next : best, candidates[0]) });
    },
  };
}

function fightBanner({ object, desired }, period) {
  const fight = fightOf(desired.filter((step) => isWithin(period, step)));
  return fight && banner('warn', `A fight over ${object.kind} ${object.name}.`, `${fight.actors.join(' and ')} have undone each other's scaling ${fight.undone} times.`);
}

/** The value at the start of a period, and the steps within it. */
function clipped(steps, period) {
  const start = steps.findLast(({ at }) => at < period.from)?.to ?? steps[0]?.from ?? 0;
  return { start, steps: steps.filter((step) => isWithin(period, step)) };
}

function replicaPlot(series, period, track) {
  const [desired, ready] = [series.desired, series.ready].map((steps) => clipped(steps, period));
  const most = [...desired.steps, ...ready.steps].reduce((high, step) => Math.max(high, step.to), Math.max(desired.start, ready.start, 1));
  const yOf = (replicas) => (90 - 76 * replicas / most).toFixed(1);
  const stairs = ({ start, steps }) => `M0 ${yOf(start)}${steps.map(({ at, to }) => `H${xOf(period, at)}V${yOf(to)}`).join('')}H${ACROSS}`;
  const byActor = Map.groupBy(desired.steps, (step) => step.change.actor);
  return h('div.plot',
    h('div.caption',
      h('b', { title: nameOf(series.object) }, series.object.name), h('small', `${series.object.kind} in ${series.object.namespace}`),
      h('small', series.desired.length > 0 && [h('i.swatch.desired'), 'desired'], h('i.swatch.ready'), 'ready replicas')),
    track((desired.steps.length ? desired : ready).steps.map((step) => step.change),
      stretched(
        h('path.ready', { d: `${stairs(ready)}V${yOf(0)}H0Z` }),
        series.desired.length > 0 && h('path.desired', { d: stairs(desired) }),
        [...byActor].map(([actor, steps]) =>
          h('path.dots', { class: `role-${roleOf(actor)}`, d: steps.map(({ at, to }) => `M${xOf(period, at)} ${yOf(to)}h.01`).join('') }))),
      [0, most].map((replicas) => h('span.level', { style: `top: ${yOf(replicas)}%` }, replicas))));
}
