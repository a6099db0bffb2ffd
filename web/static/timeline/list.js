// The timeline's list of changes, and the details of the selected change.

import { h } from '../dom.js';
import { exactTime, nameOf } from '../format.js';
import { table } from '../widgets.js';
import { roleOf } from './model.js';

/** @typedef {import('./model.js').Change} Change */

const FIELDS_SHOWN = 3;

/** Describes a change without its actor. For a list or a map, only the field's path is shown. @param {Change} change */
function describeChange({ actor, verb, object, fields = [], text }) {
  const fieldTexts = fields.filter(({ path }) => !/(Time|At)$/.test(path)).map(({ path, from = 'none', to = 'none' }) =>
    [from, to].some((value) => /^[[{]/.test(value)) ? path : `${path} ${from} → ${to}`);
  if (!fieldTexts.length) return text.slice(actor.length).trim();
  return `${verb} ${object.kind} ${nameOf(object)}: ${fieldTexts.slice(0, FIELDS_SHOWN).join(', ')}${fieldTexts.length > FIELDS_SHOWN ? ', …' : ''}`;
}

/** @param {Change} change */
export const changeLine = (change) => [
  h('time', exactTime(change.time)), h('b', { class: `role-${roleOf(change.actor)}` }, change.actor), h('span', describeChange(change)),
];

/**
 * Draws changes of which each caused the next. An entry with no sequence number marks where a long chain was shortened.
 * @param {Change[]} chain
 */
export const causeChain = (chain) => h('ol.causes', chain.map((change) => h('li', change.sequence ? changeLine(change) : '…')));

/** @param {Change[]} changes @param {?Change} selected @param {(change: Change) => void} select */
export const changeList = (changes, selected, select) => h('ol.changes', changes.map((change) =>
  h('li', h('button', { type: 'button', 'aria-pressed': change.sequence === selected?.sequence, onclick: () => select(change) }, changeLine(change)))));

/** @param {Change} change @param {Change[]} causes */
export function changeDetail(change, causes, ...actions) {
  const value = (text) => text === undefined ? h('span.faint', 'none') : text;
  return h('section.card.change',
    h('header', h('div', h('small', `${exactTime(change.time)} · ${change.actor} ${change.verb}`), h('h2', `${change.object.kind} ${nameOf(change.object)}`)), actions),
    change.fields
      ? table(['Field', 'From', 'To'], change.fields.map(({ path, from, to }) => h('tr', h('td', path), h('td', value(from)), h('td', value(to)))))
      : h('p', change.text),
    h('h3', 'Causes'),
    causes.length ? causeChain(causes) : h('p.faint', change.cause ? 'Its cause is older than what is shown here.' : 'No earlier change caused it: it came from outside the cluster, or from a timer.'));
}
