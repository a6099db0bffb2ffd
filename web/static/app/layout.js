// The parts that the pages of Argo CD's and Flux's apps share.

import { h } from '../dom.js';
import { reload } from '../live.js';
import { param, setParam } from '../url.js';
import { definitionList } from '../widgets.js';

/** @typedef {import('./app.js').Tab} Tab */

/** Returns the tab that the URL names. @param {Record<string, Tab>} tabs */
export const currentTab = (tabs) => Object.hasOwn(tabs, param('tab')) ? tabs[param('tab')] : tabs[''];

/** @param {Record<string, Tab>} tabs @param {Record<string, string | number>} notes what to show beside some tabs' labels */
export function tabBar(tabs, notes = {}) {
  const open = (name) => {
    setParam('tab', name);
    reload();
  };
  return h('nav.tabs', { 'aria-label': 'Application tabs' }, Object.entries(tabs).map(([name, tab]) =>
    h('button', { type: 'button', 'data-tab': name, 'aria-pressed': tab === currentTab(tabs), onclick: () => open(name) },
      tab.label, notes[name] && h('span.count', notes[name]))));
}

/** One tile of the status summary. @param {string} title @param {import('../dom.js').Child} value @param {string} note */
export const tile = (title, value, note) => h('div', h('h2', title), h('div.value', value), h('small', { title: note }, note));

/** Shows names and values under a title, unless there are none. @param {string} title @param {[string, any][]} pairs */
export const factsCard = (title, pairs) => pairs.length > 0 && h('section.card', h('header', h('h2', title)), definitionList(pairs));
