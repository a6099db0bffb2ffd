// One Application: how it stands, and a tab for each way of looking at it.

import { param, setParam } from '../address.js';
import { h } from '../dom.js';
import { ago, shortRevision } from '../format.js';
import { clock, reload } from '../live.js';
import { appRoute, get } from '../server.js';
import { clusterOf } from '../setting.js';
import { badge, banner, emptyState } from '../widgets.js';
import { actions } from './actions.js';
import { detailsTab } from './details.js';
import { diffTab } from './diff.js';
import { eventsTab } from './events.js';
import { historyTab } from './history.js';
import { initiator, isRunning, policyOf, revisionsOf, unsynced } from './model.js';
import { operationTab } from './operation.js';
import { resourcePanel } from './resource.js';
import { timelineTab } from './timeline.js';
import { treeTab } from './tree.js';

/** @typedef {import('./model.js').App} App */
/** @typedef {{label: string, load?: (app: App) => Promise<void>, draw: (app: App) => any}} Tab */

/**
 * @param {{namespace: string, name: string}} named
 * @returns {import('../live.js').View}
 */
export function appView(named) {
  /** @type {?App} */
  let app = null;
  const panel = resourcePanel();
  /** @type {Record<string, Tab>} */
  const tabs = {
    '': treeTab(panel), diff: diffTab, operation: operationTab, history: historyTab(),
    events: eventsTab(), timeline: timelineTab(), details: detailsTab,
  };
  const current = () => Object.hasOwn(tabs, param('tab')) ? tabs[param('tab')] : tabs[''];
  return {
    title: named.name,
    escape: panel.close,
    async load() {
      app = await fetchApp(named);
      if (app) await Promise.all([current().load?.(app), panel.load(app)]);
    },
    draw: () => app ? [
      heading(app),
      standing(app),
      h('div.conditions', (app.status.conditions ?? []).map((condition) =>
        banner(condition.type.endsWith('Error') ? 'bad' : 'warn', condition.type, condition.message))),
      tabBar(app, tabs, current()),
      h('div.tab', { key: current() }, current().draw(app)),
      panel.draw(app),
    ] : emptyState('missing', `There is no application ${named.name}`,
      'It has been deleted, or has not been created yet.', h('a.button', { href: '/' }, 'See all applications')),
  };
}

/** @returns {Promise<?App>} */
async function fetchApp(named) {
  try {
    const [{ application, report }, setting] = await Promise.all([get(appRoute(named)), get('/setting')]);
    const { metadata, spec, status = {}, operation } = application;
    return {
      ...named, metadata, spec, status, operation, ref: { group: 'argoproj.io', kind: 'Application', ...named },
      report: { resources: [], tree: [], orphans: [], plan: [], ...report },
      cluster: clusterOf(setting, report?.server ? report : spec.destination),
    };
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

/** @param {App} app */
const heading = (app) => h('header.heading',
  h('div',
    h('h1', app.name, app.metadata.deletionTimestamp && badge('Deleting')),
    h('p', `Project ${app.spec.project || 'default'} · deploys to `, [app.cluster, app.spec.destination.namespace].filter(Boolean).join(' / '))),
  actions(app));

/**
 * Under the strict profile, a failed sync degrades an app whose resources are all well.
 * @param {App} app
 */
function healthNote(app) {
  const checked = app.report.resources.filter((resource) => resource.health && !resource.hook);
  const well = checked.filter((resource) => resource.health.status === 'Healthy');
  const syncFailed = app.status.conditions?.some((condition) => condition.type === 'SyncError');
  if (app.status.health?.status === 'Degraded' && syncFailed && well.length === checked.length) return 'Because the sync failed';
  return checked.length ? `${well.length} of ${checked.length} checks pass` : 'Nothing to check';
}

/** @param {App} app */
function standing(app) {
  const { health = {}, sync = {}, operationState: last } = app.status;
  const tile = (title, value, note) => h('div', h('h2', title), h('div.value', value), h('small', { title: note }, note));
  const revision = revisionsOf(sync).map(shortRevision).join(', ');
  const [policy, ...options] = policyOf(app.spec);
  return h('section.card.standing',
    tile('Health', badge(health.status || 'Unknown'), healthNote(app)),
    tile('Sync', badge(sync.status || 'Unknown'), revision ? `Compared with ${revision}` : 'Not compared with git'),
    last ? tile('Last operation', badge(last.phase), `${ago(last.finishedAt ?? last.startedAt, clock.now)}, ${initiator(last.operation)}`)
      : tile('Last operation', h('span.faint', app.operation ? 'Requested' : 'None'), app.operation ? 'It starts as time passes' : 'Never synced'),
    tile('Sync policy', policy, options.join(', ') || 'No self-heal, no prune'));
}

function tabBar(app, tabs, current) {
  const notes = { diff: unsynced(app).length || '', operation: isRunning(app) ? 'running' : '' };
  const open = (name) => {
    setParam('tab', name);
    reload();
  };
  return h('nav.tabs', { 'aria-label': 'Ways to look at the application' }, Object.entries(tabs).map(([name, tab]) =>
    h('button', { type: 'button', 'data-tab': name, 'aria-pressed': tab === current, onclick: () => open(name) },
      tab.label, notes[name] && h('span.count', notes[name]))));
}
