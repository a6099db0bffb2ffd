// The small parts that every view is made of.

import { h } from './dom.js';
import { icon } from './icons.js';

/** Each health, sync status and operation phase, as its tone and its icon. */
const STATUSES = {
  Healthy: ['good', 'heart'], Progressing: ['busy', 'progress'], Degraded: ['bad', 'warning'],
  Suspended: ['held', 'suspended'], Missing: ['warn', 'missing'], Unknown: ['plain', 'unknown'],
  Synced: ['good', 'ok'], OutOfSync: ['warn', 'drift'],
  Succeeded: ['good', 'ok'], Running: ['busy', 'progress'], Terminating: ['warn', 'progress'],
  Failed: ['bad', 'failed'], Error: ['bad', 'failed'], Pending: ['plain', 'waiting'], Deleting: ['bad', 'trash'],
};

const lookOf = (status) => Object.hasOwn(STATUSES, status) ? STATUSES[status] : STATUSES.Unknown;

/** @param {string} status */
export const toneOf = (status) => lookOf(status)[0];

/** A status as an icon and a word. @param {string} status */
export const badge = (status, text = status) => h('span.badge', { class: toneOf(status) }, icon(lookOf(status)[1]), text);

/** A status as its icon alone, where there is no room for the word. @param {string} status */
export const mark = (status) =>
  h('span.badge', { class: toneOf(status), role: 'img', title: status, 'aria-label': status }, icon(lookOf(status)[1]));

/** @param {string} label @param {() => void} onclick */
export const button = (label, onclick, { drawing = '', ...props } = {}) =>
  h('button.button', { type: 'button', onclick, ...props }, drawing && icon(drawing), label);

/** @param {string} drawing @param {string} label @param {() => void} onclick */
export const iconButton = (drawing, label, onclick, props = {}) =>
  h('button.button.square', { type: 'button', onclick, title: label, 'aria-label': label, ...props }, icon(drawing));

/**
 * A row of buttons of which one is pressed.
 * @template T
 * @param {string} label @param {[T, string][]} choices @param {T} chosen @param {(value: T) => void} choose
 */
export const segments = (label, choices, chosen, choose) =>
  h('div.segments', { role: 'group', 'aria-label': label }, choices.map(([value, text]) =>
    h('button', { type: 'button', 'aria-pressed': value === chosen, onclick: () => choose(value) }, text)));

/** @param {string} label @param {[string, string][]} choices @param {string} value @param {(value: string) => void} choose */
export const picker = (label, choices, value, choose) =>
  h('select', { 'aria-label': label, value, onchange: (event) => choose(event.target.value) },
    choices.map(([option, text]) => h('option', { value: option, key: option }, text)));

/** @param {string} label @param {string} value @param {(value: string) => void} change */
export const searchBox = (label, value, change) =>
  h('label.search', icon('search'), h('input', {
    type: 'search', placeholder: label, 'aria-label': label, value, oninput: (event) => change(event.target.value),
  }));

/** What stands in for a list that has nothing to show. */
export const emptyState = (drawing, title, text, ...actions) =>
  h('div.empty', h('div.emblem', icon(drawing)), h('h2', title), h('p', text), actions);

/** @param {'bad' | 'warn' | 'busy' | 'plain'} tone */
export const banner = (tone, title, ...text) =>
  h('div.banner', { class: tone }, icon({ bad: 'failed', warn: 'warning' }[tone] ?? 'info'), h('div', h('strong', title), ' ', text));

/** @param {string[]} headings */
export const table = (headings, rows, props = {}) =>
  h('table.rows', props, h('thead', h('tr', headings.map((heading) => h('th', { scope: 'col' }, heading)))), h('tbody', rows));

/** Names and their values. Those without a value are left out. @param {[string, any][]} pairs */
export const facts = (pairs) => h('dl.facts', pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', value)]));

/** A link if the text is an http or https address, and otherwise the text. @param {string} text */
export const linked = (text) =>
  /^https?:\/\/\S+$/i.test(text) ? h('a', { href: text, target: '_blank', rel: 'noopener noreferrer' }, text) : text;
