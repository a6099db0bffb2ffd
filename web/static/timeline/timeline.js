// The timeline, as both the dashboard and a saved file show it.
//
// WriteTimeline joins this module and those below it into one script. So in
// them each import is one line, and no two may give the same name to different things.

import { h } from '../dom.js';
import { HOUR, MINUTE, SECOND, keyOf, plural, span } from '../format.js';
import { button, emptyState, iconButton, searchBox, segments } from '../widgets.js';
import { chart } from './chart.js';
import { changeDetail, changeList } from './list.js';
import { causesOf, isWithin, seriesOf } from './model.js';

/**
 * How the timeline is being looked at.
 * @typedef {object} Look
 * @property {number} reach how far back from the end it shows, unless it is zoomed
 * @property {?import('./model.js').Period} zoom
 * @property {?[number, number]} drag the ends of a drag, as shares of the width
 * @property {string} search
 * @property {string} actor
 * @property {?import('./model.js').Change} selected
 * @property {number} listed
 */

const REACHES = [[2 * MINUTE, '2 min'], [10 * MINUTE, '10 min'], [HOUR, '1 hour'], [Infinity, 'All']];
const LISTED = 100;
const CAUSES_SHOWN = 8;

/**
 * @param {() => void} redraw
 * @param {(change: import('./model.js').Change) => any} [actionsFor] what can be done with the selected change
 * @returns {(changes: import('./model.js').Change[], end: number) => any} what draws changes up to a time
 */
export function createTimeline(redraw, actionsFor = () => null) {
  /** @type {Look} */
  const look = { reach: Infinity, zoom: null, drag: null, search: '', actor: '', selected: null, listed: LISTED };
  const change = (changes) => {
    Object.assign(look, changes);
    redraw();
    if (changes.selected) requestAnimationFrame(() => document.querySelector('.change header')?.scrollIntoView({ block: 'nearest' }));
  };
  return (all, end) => {
    if (!all.length) return h('section.card', emptyState('pulse', 'Nothing has happened yet', 'Each change will be drawn here, in the lane of whoever made it.'));
    if (look.selected?.at > end) look.selected = null; // it has been rewound away
    const period = look.zoom ?? periodOf(all, end, look.reach);
    const words = look.search.toLowerCase().split(/\s+/).filter(Boolean);
    const found = words.length ? all.filter(({ text }) => words.every((word) => text.toLowerCase().includes(word))) : all;
    const changes = found.filter((one) => isWithin(period, one));
    // A plot needs all of its workload's changes, not only those that were found.
    const objects = words.length ? new Set(found.map(({ object }) => keyOf(object))) : null;
    const series = seriesOf(all, period).filter(({ object }) => objects?.has(keyOf(object)) ?? true);
    return [
      h('section.card',
        controls(look, period, change),
        changes.length ? chart({ changes, series, period }, look, change)
          : emptyState('search', 'No changes here', 'Try a longer period, or other words.')),
      changes.length > 0 && h('div.journal', { class: look.selected && 'with-detail' },
        listCard(changes, look, change),
        look.selected && changeDetail(look.selected, causesOf(all, look.selected, CAUSES_SHOWN),
          actionsFor(look.selected), iconButton('close', 'Close', () => change({ selected: null }), { class: 'quiet' }))),
    ];
  };
}

/** Leaves a margin at the start, so that the first marks are not on the edge. */
function periodOf(changes, end, reach) {
  const to = Math.max(end, changes.at(-1).at);
  const length = Math.max(Math.min(reach, (to - changes[0].at) * 1.02), SECOND);
  return { from: to - length, to };
}

const controls = (look, period, change) => h('div.toolbar',
  searchBox('Search changes', look.search, (search) => change({ search })),
  look.zoom ? button(`Zoomed to ${span(period.to - period.from)}`, () => change({ zoom: null }), { drawing: 'close' })
    : h('small.hint', 'Drag to zoom, click to select'),
  segments('Period', REACHES, look.zoom ? 0 : look.reach, (reach) => change({ reach, zoom: null })));

function listCard(changes, look, change) {
  const listed = changes.filter(({ actor }) => !look.actor || actor === look.actor);
  return h('section.card',
    h('header', h('h2', plural(listed.length, 'change'), look.actor && ` by ${look.actor}`),
      look.actor ? button('Show every actor', () => change({ actor: '' })) : h('small', 'Newest first')),
    changeList(listed.slice(-look.listed).reverse(), look.selected, (selected) => change({ selected })),
    listed.length > look.listed && h('div.more', button('Show older', () => change({ listed: look.listed + LISTED }))));
}
