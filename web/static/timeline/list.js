// Changes in words.

import { h } from '../dom.js';
import { exactTime, nameOf } from '../format.js';
import { table } from '../widgets.js';
import { roleOf } from './model.js';

/** @typedef {import('./model.js').Change} Change */

const FIELDS_TOLD = 3;

/** What a change did, without who did it. A field whose value is a list or a map is only named. @param {Change} change */
function deed({ actor, verb, object, fields = [], text }) {
  const told = fields.filter(({ path }) => !/(Time|At)$/.test(path)).map(({ path, from = 'none', to = 'none' }) =>
    [from, to].some((value) => /^[[{]/.test(value)) ? path : `${path} ${from} → ${to}`);
  if (!told.length) return text.slice(actor.length).trim();
  return `${verb} ${object.kind} ${nameOf(object)}: ${told.slice(0, FIELDS_TOLD).join(', ')}${told.length > FIELDS_TOLD ? ', …' : ''}`;
}

/** @param {Change} change */
const wording = (change) => [
  h('time', exactTime(change.time)), h('b', { class: `role-${roleOf(change.actor)}` }, change.actor), h('span', deed(change)),
];

/** Changes that led one to the next. Where a long chain is cut, there is one without a sequence. @param {Change[]} chain */
export const story = (chain) => h('ol.story', chain.map((change) => h('li', change.sequence ? wording(change) : '…')));

/** @param {Change[]} changes @param {?Change} selected @param {(change: Change) => void} select */
export const changeList = (changes, selected, select) => h('ol.changes', changes.map((change) =>
  h('li', h('button', { type: 'button', 'aria-pressed': change.sequence === selected?.sequence, onclick: () => select(change) }, wording(change)))));

/** @param {Change} change @param {Change[]} causes */
export function changeDetail(change, causes, ...actions) {
  const value = (text) => text === undefined ? h('span.faint', 'none') : text;
  return h('section.card.change',
    h('header', h('div', h('small', `${exactTime(change.time)} · ${change.actor} ${change.verb}`), h('h2', `${change.object.kind} ${nameOf(change.object)}`)), actions),
    change.fields
      ? table(['Field', 'From', 'To'], change.fields.map(({ path, from, to }) => h('tr', h('td', path), h('td', value(from)), h('td', value(to)))))
      : h('p', change.text),
    h('h3', 'What led to it'),
    causes.length ? story(causes) : h('p.faint', change.cause ? 'Its cause is older than what is shown here.' : 'It came from outside, or from a timer.'));
}
