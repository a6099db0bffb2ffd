// Small UI components that the views share.

import { h } from './dom.js';
import { icon } from './icons.js';

/** @typedef {import('./icons.js').IconName} IconName */

/** The tone (a CSS class that sets the colour) and the icon of each health status, sync status, operation phase and task status. */
const STATUSES = {
  Healthy: ['good', 'heart'], Progressing: ['busy', 'progress'], Degraded: ['bad', 'warning'],
  Suspended: ['held', 'suspended'], Missing: ['warn', 'missing'], Unknown: ['plain', 'unknown'],
  Synced: ['good', 'ok'], OutOfSync: ['warn', 'drift'],
  Succeeded: ['good', 'ok'], Running: ['busy', 'progress'], Terminating: ['warn', 'progress'],
  Failed: ['bad', 'failed'], Error: ['bad', 'failed'], Pending: ['plain', 'waiting'], Deleting: ['bad', 'trash'],
  Retrying: ['warn', 'refresh'], Unfinished: ['warn', 'suspended'], Refused: ['bad', 'failed'], 'Dry run': ['plain', 'info'], 'Not run': ['plain', 'waiting'],
  // Flux's apps, and then their objects.
  Ready: ['good', 'ok'], Reconciling: ['busy', 'progress'], NotReady: ['bad', 'warning'],
  Current: ['good', 'heart'], InProgress: ['busy', 'progress'], NotFound: ['warn', 'missing'],
};

const styleOf = (status) => Object.hasOwn(STATUSES, status) ? STATUSES[status] : STATUSES.Unknown;

/** @param {string} status */
export const toneOf = (status) => styleOf(status)[0];

/** An object that has no health counts as healthy. @param {{status?: string}} [health] */
export const isHealthy = (health) => !health?.status || toneOf(health.status) === 'good';

/** Shows a status as an icon and a word. @param {string} status */
export const badge = (status, text = status) => h('span.badge', { class: toneOf(status) }, icon(styleOf(status)[1]), text);

/** Shows only the icon of a status, for places with no room for the word. @param {string} status */
export const statusIcon = (status) =>
  h('span.badge', { class: toneOf(status), role: 'img', title: status, 'aria-label': status }, icon(styleOf(status)[1]));

/**
 * @param {import('./dom.js').Child} label
 * @param {(event: MouseEvent) => void} onclick
 * @param {{iconName?: IconName} & Record<string, any>} [props] an icon, and attributes for the element
 */
export const button = (label, onclick, { iconName, ...props } = {}) =>
  h('button.button', { type: 'button', onclick, ...props }, iconName && icon(iconName), label);

/** @param {IconName} iconName @param {string} label @param {() => void} onclick */
export const iconButton = (iconName, label, onclick, props = {}) =>
  h('button.button.square', { type: 'button', onclick, title: label, 'aria-label': label, ...props }, icon(iconName));

/**
 * Shows a row of buttons, of which the chosen one is pressed.
 * @template T
 * @param {string} label @param {[T, string][]} choices @param {T} chosen @param {(value: T) => void} choose
 */
export const buttonGroup = (label, choices, chosen, choose) =>
  h('div.segments', { role: 'group', 'aria-label': label }, choices.map(([value, text]) =>
    h('button', { type: 'button', 'aria-pressed': value === chosen, onclick: () => choose(value) }, text)));

/** @param {string} label @param {[string, string][]} choices @param {string} value @param {(value: string) => void} choose */
export const dropdown = (label, choices, value, choose) =>
  h('select', { 'aria-label': label, value, onchange: (event) => choose(event.target.value) },
    choices.map(([option, text]) => h('option', { value: option, key: option }, text)));

/** @param {string} label @param {string} value @param {(value: string) => void} change */
export const searchBox = (label, value, change) =>
  h('label.search', icon('search'), h('input', {
    type: 'search', placeholder: label, 'aria-label': label, value, oninput: (event) => change(event.target.value),
  }));

/**
 * Shows a message in place of an empty list.
 * @param {IconName} iconName @param {string} title @param {string} text @param {...import('./dom.js').VNode} actions
 */
export const emptyState = (iconName, title, text, ...actions) =>
  h('div.empty', h('div.emblem', icon(iconName)), h('h2', title), h('p', text), actions);

/** @param {'good' | 'bad' | 'warn' | 'busy' | 'plain'} tone */
export const banner = (tone, title, ...text) =>
  h('div.banner', { class: tone }, icon({ good: 'ok', bad: 'failed', warn: 'warning' }[tone] ?? 'info'), h('div', h('strong', title), ' ', text));

/** @param {string[]} headings */
export const table = (headings, rows, props = {}) =>
  h('table.rows', props, h('thead', h('tr', headings.map((heading) => h('th', { scope: 'col' }, heading)))), h('tbody', rows));

/** Shows names with their values, and omits the names that have no value. @param {[string, any][]} pairs */
export const definitionList = (pairs) => h('dl.facts', pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', value)]));

/** Returns a link if the text is an http or https URL, and otherwise the text itself. @param {string} text */
export const linkIfURL = (text) =>
  /^https?:\/\/\S+$/i.test(text) ? h('a', { href: text, target: '_blank', rel: 'noopener noreferrer' }, text) : text;
