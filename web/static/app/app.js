// The page of one Application: its status summary and its tabs.

import { appRoute, get } from '../api.js';
import { clusterName } from '../clusterinfo.js';
import { h } from '../dom.js';
import { ago, formatDuration, shortRevision } from '../format.js';
import { clock } from '../live.js';
import { appURL } from '../url.js';
import { badge, banner, emptyState } from '../widgets.js';
import { actions } from './actions.js';
import { detailsTab } from './details.js';
import { diffTab } from './diff.js';
import { eventsTab } from './events.js';
import { historyTab } from './history.js';
import { currentTab, tabBar, tile } from './layout.js';
import {
  awaitsRetry, heldRevisions, initiator, isAutomated, isRunning, managerOf, operationBadge, outOfSyncResources, policyOf, revisionsOf, withNamedHooks,
} from './model.js';
import { operationTab } from './operation.js';
import { resourcePanel } from './resource.js';
import { timelineTab } from './timeline.js';
import { treeTab } from './tree.js';

/** @typedef {import('./model.js').App} App */
/** @typedef {{label: string, load?: (app: App) => Promise<void>, draw: (app: App) => any}} Tab */

/**
 * @param {{namespace: string, name: string}} appID
 * @returns {import('../live.js').View}
 */
export function appView(appID) {
  /** @type {?App} */
  let app = null;
  const panel = resourcePanel();
  /** @type {Record<string, Tab>} */
  const tabs = {
    '': treeTab(panel), diff: diffTab, operation: operationTab(panel), history: historyTab(),
    events: eventsTab(), timeline: timelineTab(), details: detailsTab,
  };
  const current = () => currentTab(tabs);
  return {
    title: appID.name,
    escape: panel.close,
    async load() {
      app = await withDetails(await fetchApp(appID), current() === tabs.operation);
      if (app) await Promise.all([current().load?.(app), panel.load(app)]);
    },
    draw: () => app ? [
      heading(app),
      statusSummary(app),
      h('div.conditions', heldCommitBanner(app), heldByParentBanner(app), (app.status.conditions ?? []).map((condition) =>
        banner(condition.type.endsWith('Error') ? 'bad' : 'warn', condition.type, condition.message))),
      tabBar(tabs, { diff: outOfSyncResources(app).length || '', operation: isRunning(app) ? 'running' : '' }),
      h('div.tab', { key: current() }, current().draw(app)),
      panel.draw(app),
    ] : emptyState('missing', `There is no application ${appID.name}`,
      'It has been deleted, or has not been created yet.', h('a.button', { href: '/' }, 'See all applications')),
  };
}

/** @param {{namespace: string, name: string}} appID @returns {Promise<?App>} null if the Application does not exist */
async function fetchApp(appID) {
  try {
    const [{ application, report }, info] = await Promise.all([get(appRoute(appID)), get('/setting')]);
    const { metadata, spec, status = {}, operation } = application;
    return {
      ...appID, info, metadata, spec, status, operation, ref: { group: 'argoproj.io', kind: 'Application', ...appID },
      report: { tree: [], orphans: [], plan: [], ...report, resources: withNamedHooks(report?.resources ?? []) },
      cluster: clusterName(info, report?.server ? report : spec.destination),
    };
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

/** Adds an Application's parent and, where it is needed, the report on its operation. @param {?App} app @param {boolean} showsOperation */
async function withDetails(app, showsOperation) {
  if (!app) return null;
  const manager = managerOf(app);
  const [parent, operationReport] = await Promise.all([
    manager?.kind === 'Application' ? fetchApp({ namespace: manager.namespace, name: manager.name }) : null,
    showsOperation || awaitsRetry(app) ? get(`${appRoute(app)}/operation`) : undefined,
  ]);
  return { ...app, parent, operationReport };
}

/** @param {App} app */
const heldCommits = (app) => heldRevisions(app).map(shortRevision).join(', ');

/** @param {App} app */
function heldCommitBanner(app) {
  const state = app.status.operationState;
  const running = revisionsOf(state?.syncResult ?? state?.operation.sync).map(shortRevision).join(', ');
  const waitsFor = awaitsRetry(app) ? 'waiting to retry' : state?.message;
  return heldCommits(app) && banner('warn', `The running sync holds up the newer commit ${heldCommits(app)}.`,
    `Argo CD runs one sync at a time, and this one is still for ${running}${waitsFor ? ` (${waitsFor})` : ''}. `,
    `Terminate frees the application${isAutomated(app.spec) ? ', and the newer commit is then synced' : ' for another sync'}.`);
}

/** @param {App} app */
const heldByParentBanner = ({ parent }) => parent && heldCommits(parent) && banner('warn',
  `The running sync of the parent ${parent.name} holds up the newer commit ${heldCommits(parent)}.`,
  'If that commit changes this application, the change has not arrived. Terminate on ', h('a', { href: appURL(parent) }, parent.name), ' frees it.');

/** @param {App} app */
const heading = (app) => h('header.heading',
  h('div',
    h('h1', app.name, app.metadata.deletionTimestamp && badge('Deleting')),
    h('p', `Project ${app.spec.project || 'default'} · deploys to `, [app.cluster, app.spec.destination.namespace].filter(Boolean).join(' / '))),
  actions(app));

/**
 * Returns the note under the health badge. Under the strict profile, a failed sync makes an app Degraded
 * even if all its resources are Healthy, and the note then says so.
 * @param {App} app
 */
function healthNote(app) {
  const checked = app.report.resources.filter((resource) => resource.health && !resource.hook);
  const healthy = checked.filter((resource) => resource.health.status === 'Healthy');
  const syncFailed = app.status.conditions?.some((condition) => condition.type === 'SyncError');
  if (app.status.health?.status === 'Degraded' && syncFailed && healthy.length === checked.length) return 'Because the sync failed';
  return checked.length ? `${healthy.length} of ${checked.length} health checks pass` : 'No resource has a health check';
}

/** @param {App} app */
function operationNote(app) {
  const { operation, startedAt, finishedAt } = app.status.operationState;
  const retryAt = awaitsRetry(app) && app.operationReport?.retryAt;
  if (retryAt) return `Next attempt in ${formatDuration(Date.parse(retryAt) - clock.now)}`;
  return `${ago(finishedAt ?? startedAt, clock.now)}, ${operation.sync?.dryRun ? 'nothing was applied' : initiator(operation)}`;
}

/** @param {App} app */
function statusSummary(app) {
  const { health = {}, sync = {}, operationState: last } = app.status;
  const revision = revisionsOf(sync).map(shortRevision).join(', ');
  const [policy, ...options] = policyOf(app.spec);
  return h('section.card.standing',
    tile('Health', badge(health.status || 'Unknown'), healthNote(app)),
    tile('Sync', badge(sync.status || 'Unknown'), revision ? `Compared with ${revision}` : 'Not compared with git'),
    last ? tile('Last operation', badge(...operationBadge(app)), operationNote(app))
      : tile('Last operation', h('span.faint', app.operation ? 'Requested' : 'None'), app.operation ? 'Starts when the clock advances' : 'Never synced'),
    tile('Sync policy', policy, options.join(', ') || 'No self-heal, no prune'));
}
