// The timeline component, used by both the dashboard and the saved HTML file.
//
// web.WriteTimeline concatenates this module and the modules that it imports into one script.
// In all of them, each import must be a single line and top-level names must be unique.

import { h } from '../dom.js';
import { HOUR, MINUTE, SECOND, formatDuration, keyOf, plural } from '../format.js';
import { button, buttonGroup, emptyState, iconButton, searchBox } from '../widgets.js';
import { chart } from './chart.js';
import { changeDetail, changeList } from './list.js';
import { causesOf, isWithin, seriesOf } from './model.js';

/**
 * The user's zoom, filters and selection.
 * @typedef {object} ViewState
 * @property {number} duration the length of the period shown when not zoomed, in milliseconds
 * @property {?import('./model.js').Period} zoom
 * @property {?[number, number]} drag the start and end of a drag, as fractions of the width
 * @property {string} search
 * @property {string} actor
 * @property {?import('./model.js').Change} selected
 * @property {number} listLimit how many changes the list shows
 */

const DURATIONS = [[2 * MINUTE, '2 min'], [10 * MINUTE, '10 min'], [HOUR, '1 hour'], [Infinity, 'All']];
const LIST_PAGE_SIZE = 100;
const CAUSES_SHOWN = 8;

/**
 * @param {() => void} redraw
 * @param {(change: import('./model.js').Change) => any} [actionsFor] returns the buttons for the selected change
 * @returns {(changes: import('./model.js').Change[], end: number) => any} a function that draws the changes up to the time `end`
 */
export function createTimeline(redraw, actionsFor = () => null) {
  /** @type {ViewState} */
  const state = { duration: Infinity, zoom: null, drag: null, search: '', actor: '', selected: null, listLimit: LIST_PAGE_SIZE };
  const update = (changes) => {
    Object.assign(state, changes);
    redraw();
    if (changes.selected) requestAnimationFrame(() => document.querySelector('.change header')?.scrollIntoView({ block: 'nearest' }));
  };
  return (all, end) => {
    if (!all.length) return h('section.card', emptyState('pulse', 'Nothing has happened yet', 'Each change will be drawn here, in the lane of the actor that made it.'));
    if (state.selected?.at > end) state.selected = null; // A rewind has discarded the selected change.
    const period = state.zoom ?? periodOf(all, end, state.duration);
    const words = state.search.toLowerCase().split(/\s+/).filter(Boolean);
    const found = words.length ? all.filter(({ text }) => words.every((word) => text.toLowerCase().includes(word))) : all;
    const changes = found.filter((change) => isWithin(period, change));
    // A plot needs all of its workload's changes, not only those that match the search.
    const objects = words.length ? new Set(found.map(({ object }) => keyOf(object))) : null;
    const series = seriesOf(all, period).filter(({ object }) => objects?.has(keyOf(object)) ?? true);
    return [
      h('section.card',
        controls(state, period, update),
        changes.length ? chart({ changes, series, period }, state, update)
          : emptyState('search', 'No changes here', 'Try a longer period or a different search.')),
      changes.length > 0 && h('div.journal', { class: state.selected && 'with-detail' },
        listCard(changes, state, update),
        state.selected && changeDetail(state.selected, causesOf(all, state.selected, CAUSES_SHOWN),
          actionsFor(state.selected), iconButton('close', 'Close', () => update({ selected: null }), { class: 'quiet' }))),
    ];
  };
}

/** Leaves a margin at the start, so that the first marks are not on the edge. */
function periodOf(changes, end, duration) {
  const to = Math.max(end, changes.at(-1).at);
  const length = Math.max(Math.min(duration, (to - changes[0].at) * 1.02), SECOND);
  return { from: to - length, to };
}

const controls = (state, period, update) => h('div.toolbar',
  searchBox('Search changes', state.search, (search) => update({ search })),
  state.zoom ? button(`Zoomed to ${formatDuration(period.to - period.from)}`, () => update({ zoom: null }), { iconName: 'close' })
    : h('small.hint', 'Drag to zoom, click to select'),
  buttonGroup('Period', DURATIONS, state.zoom ? 0 : state.duration, (duration) => update({ duration, zoom: null })));

function listCard(changes, state, update) {
  const listed = changes.filter(({ actor }) => !state.actor || actor === state.actor);
  return h('section.card',
    h('header', h('h2', plural(listed.length, 'change'), state.actor && ` by ${state.actor}`),
      state.actor ? button('Show every actor', () => update({ actor: '' })) : h('small', 'Newest first')),
    changeList(listed.slice(-state.listLimit).reverse(), state.selected, (selected) => update({ selected })),
    listed.length > state.listLimit && h('div.more', button('Show older', () => update({ listLimit: state.listLimit + LIST_PAGE_SIZE }))));
}
