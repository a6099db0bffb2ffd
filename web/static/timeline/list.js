// Changes in words.

import { h } from '../dom.js';
import { exactTime, nameOf } from '../format.js';
import { table } from '../widgets.js';
import { roleOf } from './model.js';

/** @typedef {import('./model.js').Change} Change */

/** A change's text begins with its actor, which is set apart here. @param {Change} change */
const wording = ({ actor, time, text }) => [
  h('time', exactTime(time)), h('b', { class: `role-${roleOf(actor)}`, title: actor }, actor), h('span', text.slice(actor.length).trim()),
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
