// Every Application, with its sync and health at a glance.

import { appAddress, go, param, setParam } from './address.js';
import { h } from './dom.js';
import { ago, plural } from './format.js';
import { clock, redraw } from './live.js';
import { openNewApp } from './newapp.js';
import { get } from './server.js';
import { clusterOf } from './setting.js';
import { badge, button, emptyState, picker, searchBox, table, toneOf } from './widgets.js';

/** @typedef {Record<string, any>} Row as `row` in fleet.go, with its `cluster` added */

const PAGE = 100;

/** The statuses by which the fleet is summed up, each from worst to best. */
const SCALES = {
  health: ['Degraded', 'Missing', 'Unknown', 'Progressing', 'Suspended', 'Healthy'],
  sync: ['Unknown', 'OutOfSync', 'Synced'],
};

/** @returns {import('./live.js').View} */
export function fleetView() {
  let rows = [];
  let notices = [];
  let limit = PAGE;
  const showMore = () => {
    limit += PAGE;
    redraw();
  };
  return {
    title: 'Applications',
    async load() {
      const [fleet, setting] = await Promise.all([get('/fleet'), get('/setting')]);
      rows = fleet.map((row) => ({ ...row, cluster: clusterOf(setting, row.destination) }));
      notices = setting.notices ?? [];
    },
    draw: () => [
      h('header.heading',
        h('div', h('h1', 'Applications'), h('p', rows.length ? headline(rows) : 'What Argo CD keeps in step with git.')),
        button('New app', openNewApp, { class: 'primary', drawing: 'plus', title: 'New app (N)', id: 'new-app' })),
      notices.length > 0 && h('details.notices',
        h('summary', `${plural(notices.length, 'thing')} here ${notices.length === 1 ? 'is' : 'are'} assumed or not modelled`),
        h('ul', notices.map((notice) => h('li', notice)))),
      rows.length ? [
        h('div.summaries', summary('Health', 'health', rows), summary('Sync', 'sync', rows)),
        h('section.card', toolbar(rows), listing(chosen(rows), limit, showMore)),
      ] : h('section.card', emptyState('layers', 'No applications yet',
        'Create one here, apply one with kubectl, or start a lab with gitopsim up --lab self-heal.',
        button('Create an application', openNewApp))),
    ],
  };
}

/** @param {Row[]} rows */
function headline(rows) {
  const amiss = rows.filter((row) => row.health !== 'Healthy' || row.sync !== 'Synced').length;
  return `${plural(rows.length, 'application')}, ${amiss ? `${amiss.toLocaleString('en')} not` : 'all'} synced and healthy.`;
}

/** A bar of proportions, whose legend filters the list. */
function summary(title, field, rows) {
  const counts = SCALES[field].toReversed()
    .map((status) => [status, rows.filter((row) => row[field] === status).length])
    .filter(([status, count]) => count || status === param(field));
  return h('section.card.summary',
    h('h2', title),
    h('div.proportions', counts.map(([status, count]) => h('span', { class: toneOf(status), style: `flex-grow: ${count}` }))),
    h('div.legend', counts.map(([status, count]) => h('button', {
      type: 'button', 'aria-pressed': status === param(field), onclick: () => setParam(field, status === param(field) ? '' : status),
    }, badge(status), h('b', count.toLocaleString('en'))))));
}

function toolbar(rows) {
  const filter = (field) => {
    const values = [...new Set([...rows.map((row) => row[field]), param(field)])].filter(Boolean).sort();
    return picker(`Filter by ${field}`, [['', `All ${field}s`], ...values.map((value) => [value, value])], param(field), (value) => setParam(field, value));
  };
  return h('div.toolbar.filters',
    searchBox('Search names, labels and repositories', param('q'), (text) => setParam('q', text)),
    filter('project'), filter('cluster'),
    picker('Order', [['', 'Trouble first'], ['name', 'By name']], param('order'), (order) => setParam('order', order)));
}

/** The rows that pass the filters, in order. They arrive sorted by name. @param {Row[]} rows */
function chosen(rows) {
  const words = param('q').toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = ['health', 'sync', 'project', 'cluster'].map((field) => [field, param(field)]).filter(([, value]) => value);
  const text = (row) => [row.name, row.repoURL, row.path, row.destination.namespace, ...Object.entries(row.labels ?? {}).map((label) => label.join('='))].join(' ').toLowerCase();
  const passed = rows.filter((row) => wanted.every(([field, value]) => row[field] === value) && words.every((word) => text(row).includes(word)));
  const worse = (field, a, b) => SCALES[field].indexOf(a[field]) - SCALES[field].indexOf(b[field]);
  const erring = (row) => Number(row.conditions?.some((type) => type.endsWith('Error')) ?? false);
  return param('order') === 'name' ? passed : passed.sort((a, b) => erring(b) - erring(a) || worse('health', a, b) || worse('sync', a, b));
}

function listing(rows, limit, showMore) {
  if (!rows.length) return emptyState('search', 'Nothing matches', 'No application passes all of these filters.', button('Clear the filters', () => go('/')));
  return [
    table(['Application', 'Health', 'Sync', 'Source', 'Destination', 'Last sync'], rows.slice(0, limit).map(line), { class: 'fleet' }),
    rows.length > limit && h('div.more', `Showing ${limit} of ${rows.length.toLocaleString('en')}`, button('Show more', showMore)),
  ];
}

/** @param {Row} row */
function line(row) {
  const repository = (row.repoURL ?? '').replace(/(\.git)?\/*$/, '').split('/').slice(-2).join('/');
  const condition = row.conditions?.[0];
  return h('tr', { key: appAddress(row) },
    h('td', h('a', { href: appAddress(row) }, row.namespace === 'argocd' ? row.name : `${row.namespace}/${row.name}`),
      h('small', row.project, row.automated ? ' · automated' : ' · manual',
        condition && [' · ', h('span.tinted', { class: condition.endsWith('Error') ? 'bad' : 'warn' }, condition)])),
    h('td', badge(row.deleting ? 'Deleting' : row.health)),
    h('td', badge(row.sync)),
    h('td', repository, h('small', row.path, ' @ ', row.target || 'HEAD')),
    h('td', row.destination.namespace || '–', h('small', row.cluster)),
    h('td', row.phase ? [h('span.tinted', { class: row.phase !== 'Succeeded' && toneOf(row.phase) }, row.phase), h('small', ago(row.at, clock.now))] : h('span.faint', 'Never')));
}
