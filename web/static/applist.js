// The list of all apps, of Argo CD and of Flux, with their status.

import { get } from './api.js';
import { phaseText } from './app/model.js';
import { openNewApp } from './appform.js';
import { clusterName } from './clusterinfo.js';
import { h } from './dom.js';
import { dependencyGraph } from './flux/dependencies.js';
import { ago, plural, shortRevision } from './format.js';
import { clock, redraw } from './live.js';
import { appURL, isFluxApp, navigate, param, setParam } from './url.js';
import { badge, button, buttonGroup, dropdown, emptyState, searchBox, table, toneOf } from './widgets.js';

/**
 * An item of GET /api/fleet, with the name of its destination cluster added.
 * @typedef {{namespace: string, name: string, cluster: string} & Record<string, any>} Row
 */

const PAGE_SIZE = 100;

/** The health and sync statuses, from worst to best. */
const STATUS_ORDER = {
  health: ['Degraded', 'NotReady', 'Missing', 'Unknown', 'Progressing', 'Reconciling', 'Suspended', 'Ready', 'Healthy'],
  sync: ['Unknown', 'OutOfSync', 'Synced'],
};

/** @returns {import('./live.js').View} */
export function appListView() {
  let rows = [];
  let notices = [];
  let limit = PAGE_SIZE;
  const showMore = () => {
    limit += PAGE_SIZE;
    redraw();
  };
  return {
    title: 'Applications',
    async load() {
      const [apps, info] = await Promise.all([get('/fleet'), get('/setting')]);
      rows = apps.map((row) => ({ ...row, cluster: clusterName(info, row.destination) }));
      notices = info.notices ?? [];
    },
    draw: () => [
      h('header.heading',
        h('div', h('h1', 'Applications'), h('p', rows.length ? headline(rows) : 'Argo CD keeps each application in sync with git.')),
        button('New app', openNewApp, { class: 'primary', iconName: 'plus', title: 'New app (N)', id: 'new-app' })),
      notices.length > 0 && h('details.notices',
        h('summary', `${plural(notices.length, 'notice')} about what is assumed or not modelled`),
        h('ul', notices.map((notice) => h('li', notice)))),
      rows.length ? [
        h('div.summaries', summary('Health', 'health', rows), !rows.every(isFluxApp) && summary('Sync', 'sync', rows.filter((row) => !isFluxApp(row)))),
        h('section.card', toolbar(rows), !showsGraph(rows) && appTable(filterAndSort(rows), limit, showMore)),
        showsGraph(rows) && dependencyGraph(rows, filterAndSort(rows)),
      ] : h('section.card', emptyState('layers', 'No applications yet',
        'Create one here, apply one with kubectl, or start a lab with gitopsim up --lab self-heal.',
        button('Create an application', openNewApp))),
    ],
  };
}

/** @param {Row[]} rows */
const hasDependencies = (rows) => rows.some((row) => row.dependsOn);

/** @param {Row[]} rows */
const showsGraph = (rows) => param('view') === 'dependencies' && hasDependencies(rows);

/** @param {Row[]} rows */
function headline(rows) {
  const problems = rows.filter((row) => row.health !== 'Ready' && (row.health !== 'Healthy' || row.sync !== 'Synced')).length;
  return `${plural(rows.length, 'application')}, ${problems ? `${problems.toLocaleString('en')} not` : 'all'} ${rows.some(isFluxApp) ? 'ready' : 'synced and healthy'}.`;
}

/**
 * Draws a stacked bar of the statuses. Clicking a status in its legend filters the list.
 * @param {string} title @param {'health' | 'sync'} field @param {Row[]} rows
 */
function summary(title, field, rows) {
  const counts = STATUS_ORDER[field].toReversed()
    .map((status) => ({ status, count: rows.filter((row) => row[field] === status).length }))
    .filter(({ status, count }) => count || status === param(field));
  return h('section.card.summary',
    h('h2', title),
    h('div.proportions', counts.map(({ status, count }) => h('span', { class: toneOf(status), style: `flex-grow: ${count}` }))),
    h('div.legend', counts.map(({ status, count }) => h('button', {
      type: 'button', 'aria-pressed': status === param(field), onclick: () => setParam(field, status === param(field) ? '' : status),
    }, badge(status), h('b', count.toLocaleString('en'))))));
}

/** @param {Row[]} rows */
function toolbar(rows) {
  const filter = (field) => {
    const values = [...new Set([...rows.map((row) => row[field]), param(field)])].filter(Boolean).sort();
    return dropdown(`Filter by ${field}`, [['', `All ${field}s`], ...values.map((value) => [value, value])], param(field), (value) => setParam(field, value));
  };
  return h('div.toolbar.filters',
    searchBox('Search names, labels and repositories', param('q'), (text) => setParam('q', text)),
    !rows.every(isFluxApp) && filter('project'), rows.some(isFluxApp) && filter('kind'), filter('cluster'),
    dropdown('Order', [['', 'Problems first'], ['name', 'By name']], param('order'), (order) => setParam('order', order)),
    hasDependencies(rows) && buttonGroup('View', [['', 'List'], ['dependencies', 'Dependencies']], param('view'), (view) => setParam('view', view)));
}

/**
 * A word such as "team=a" matches exactly that label, and "team=" any value of it. Any other word matches a part of
 * the app's name, source, namespace or labels.
 * @param {Row} row @param {string} word in lower case
 */
function matchesWord(row, word) {
  const labels = Object.entries(row.labels ?? {}).map((label) => label.join('=').toLowerCase());
  if (word.includes('=')) return labels.some((label) => word.endsWith('=') ? label.startsWith(word) : label === word);
  return [row.name, row.repoURL, row.path, row.destination.namespace, ...labels].join(' ').toLowerCase().includes(word);
}

/** Filters and sorts the rows, which the server sends sorted by name. @param {Row[]} rows */
function filterAndSort(rows) {
  const words = param('q').toLowerCase().split(/\s+/).filter(Boolean);
  const filters = ['health', 'sync', 'project', 'kind', 'cluster'].map((field) => [field, param(field)]).filter(([, value]) => value);
  const matching = rows.filter((row) => filters.every(([field, value]) => row[field] === value) && words.every((word) => matchesWord(row, word)));
  const compareStatus = (field, a, b) => STATUS_ORDER[field].indexOf(a[field]) - STATUS_ORDER[field].indexOf(b[field]);
  const hasError = (row) => Number(isFluxApp(row) ? row.health === 'NotReady' && row.sync !== 'DependencyNotReady' : row.conditions?.some((type) => type.endsWith('Error')) ?? false);
  return param('order') === 'name' ? matching : matching.sort((a, b) => hasError(b) - hasError(a) || compareStatus('health', a, b) || compareStatus('sync', a, b));
}

/** @param {Row[]} rows @param {number} limit @param {() => void} showMore */
function appTable(rows, limit, showMore) {
  if (!rows.length) return emptyState('search', 'Nothing matches', 'No application matches all of these filters.', button('Clear the filters', () => navigate('/')));
  return [
    table(['Application', 'Health', 'Sync', 'Source', 'Destination', 'Last sync'], rows.slice(0, limit).map(appRow), { class: 'fleet' }),
    rows.length > limit && h('div.more', `Showing ${limit} of ${rows.length.toLocaleString('en')}`, button('Show more', showMore)),
  ];
}

/** @param {Row} row */
function appRow(row) {
  const repository = (row.repoURL ?? '').replace(/(\.git)?\/*$/, '').split('/').slice(-2).join('/');
  const condition = row.conditions?.[0];
  const flux = isFluxApp(row);
  return h('tr', { key: appURL(row) },
    h('td', h('a', { href: appURL(row) }, row.namespace === (flux ? 'flux-system' : 'argocd') ? row.name : `${row.namespace}/${row.name}`),
      h('small', flux ? row.kind : [row.project, row.automated ? ' · automated' : ' · manual'],
        condition && [' · ', h('span.tinted', { class: condition.endsWith('Error') ? 'bad' : 'warn' }, condition)])),
    h('td', badge(row.deleting ? 'Deleting' : row.health)),
    h('td', flux ? h('span.faint', { title: `It ${row.message}` }, row.sync) : badge(row.sync)),
    h('td', repository, h('small', row.path, (row.target || !flux) && ` @ ${row.target || 'HEAD'}`)),
    h('td', row.destination.namespace || '–', h('small', row.cluster)),
    h('td', lastSync(row)));
}

/** @param {Row} row */
function lastSync({ phase, dryRun, revision, at }) {
  const outcome = phase ? h('span.tinted', { class: phase !== 'Succeeded' && toneOf(phase) }, phaseText(phase, dryRun)) : shortRevision(revision).split('sha1:').at(-1);
  return at ? [outcome || '–', h('small', ago(at, clock.now))] : h('span.faint', 'Never');
}
