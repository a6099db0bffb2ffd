// The page of one Kustomization or HelmRelease.

import { get, post } from '../api.js';
import { eventsTab } from '../app/events.js';
import { currentTab, tabBar, tile } from '../app/layout.js';
import { resourcePanel } from '../app/resource.js';
import { timelineTab } from '../app/timeline.js';
import { treeTab } from '../app/tree.js';
import { choiceField, openForm, toastResult, withPausedHint } from '../dialog.js';
import { h } from '../dom.js';
import { keyOf, shortRevision } from '../format.js';
import { fluxURL } from '../url.js';
import { badge, banner, button, emptyState, isHealthy } from '../widgets.js';
import { dependencyGraph } from './dependencies.js';
import { conditionOf, detailsTab, historyTab, sourceBadge } from './details.js';

/**
 * The response of GET /api/flux/KIND/NAMESPACE/NAME. It also has the fields of an Application that the shared tabs
 * and the resource panel read.
 * @typedef {import('../app/model.js').App & {
 *   object: Record<string, any>, summary: Record<string, any>, waitingFor: ?string[],
 *   sources: {ref: import('../format.js').Ref, object: ?Record<string, any>}[],
 * }} FluxApp
 */

/**
 * @param {{kind: string, namespace: string, name: string}} appID
 * @returns {import('../live.js').View}
 */
export function fluxAppView(appID) {
  /** @type {?FluxApp} */
  let app = null;
  const panel = resourcePanel();
  const tabs = {
    '': treeTab(panel), dependencies: dependenciesTab(), history: historyTab, events: eventsTab(), timeline: timelineTab(), details: detailsTab(panel),
  };
  return {
    title: appID.name,
    escape: panel.close,
    async load() {
      app = await fetchApp(fluxURL(appID), panel.isShown());
      if (app) await Promise.all([currentTab(tabs).load?.(app), panel.load(app)]);
    },
    draw: () => app ? [
      heading(app),
      statusSummary(app),
      h('div.conditions', banners(app)),
      tabBar(tabs),
      h('div.tab', { key: currentTab(tabs) }, currentTab(tabs).draw(app)),
      panel.draw(app),
    ] : emptyState('missing', `There is no ${appID.kind} ${appID.namespace}/${appID.name}`,
      'It has been deleted, or has not been created yet.', h('a.button', { href: '/' }, 'See all applications')),
  };
}

/**
 * @param {string} route @param {boolean} withDesired whether to render the manifests too, which only the panel shows
 * @returns {Promise<?FluxApp>} null if the app does not exist
 */
async function fetchApp(route, withDesired) {
  const [found, info, desired] = await Promise.all([
    get(route).catch((error) => error.status === 404 ? null : Promise.reject(error)),
    get('/setting'),
    withDesired ? get(`${route}/desired`).catch(() => []) : [], // a condition says why it cannot be rendered
  ]);
  if (!found) return null;
  const { group, kind, namespace, name, health, repoURL = '', path, target } = found.summary;
  const manifests = new Map(desired.map(({ ref, object, file }) => [keyOf(ref), { desired: object, file }]));
  const resources = found.tree.map(({ ref, health: own }) => ({ ref, health: own, live: own.status !== 'NotFound', ...manifests.get(keyOf(ref)) }));
  return {
    ...found, info, namespace, name, ref: { group, kind, namespace, name }, sources: found.sources ?? [],
    spec: { source: { repoURL, path, targetRevision: target } }, status: { health: { status: health } },
    report: { tree: found.tree, resources, orphans: [], plan: [] },
  };
}

/** @returns {import('../app/app.js').Tab} */
function dependenciesTab() {
  let apps;
  return {
    label: 'Dependencies',
    async load() {
      apps = await get('/fleet');
    },
    draw: ({ ref }) => apps ? dependencyGraph(apps, [ref], ref) : h('p.loading', 'Loading…'),
  };
}

/** @param {FluxApp} app */
function heading(app) {
  const { suspend } = app.object.spec;
  const send = (action, body, success) => toastResult(post(`${fluxURL(app.ref)}/${action}`, body), withPausedHint(success));
  const whenActive = { disabled: Boolean(suspend), title: suspend && 'Resume it first' };
  return h('header.heading',
    h('div',
      h('h1', app.name, app.summary.deleting && badge('Deleting')),
      h('p', `${app.ref.kind} in ${app.namespace} · deploys to `, [app.cluster, app.summary.destination.namespace].filter(Boolean).join(' / '))),
    h('div.actions',
      button('Reconcile', () => send('reconcile', { withSource: true }, 'Reconciliation requested.'),
        { class: 'primary', iconName: 'sync', id: 'reconcile', ...whenActive, title: whenActive.title || 'Fetch the source, and apply it now' }),
      app.ref.kind === 'HelmRelease' && button('Try again', () => openRetryForm(app), { iconName: 'refresh', id: 'retry', ...whenActive }),
      suspend ? button('Resume', () => send('resume', {}, 'Resumed.'), { iconName: 'play', id: 'resume', key: 'resume' })
        : button('Suspend', () => send('suspend', {}, 'Suspended.'), { iconName: 'pause', id: 'suspend' })));
}

/** @param {FluxApp} app */
function openRetryForm(app) {
  const option = (value, label, help, checked) => choiceField(label, 'how', help, { type: 'radio', value, checked });
  openForm({
    title: `Try ${app.name} again`,
    submitLabel: 'Reconcile',
    body: () => [
      option('reset', 'Reset the failures', 'Gives a stalled release its retries back, as flux reconcile --reset does.', true),
      option('force', 'Force one upgrade', 'Makes a release even if nothing has changed, as flux reconcile --force does.'),
    ],
    async submit({ how }) {
      await post(`${fluxURL(app.ref)}/reconcile`, { [how]: true });
      return withPausedHint('Reconciliation requested.');
    },
  });
}

/** @param {FluxApp} app */
function statusSummary({ object: { spec, status = {} }, summary, sources, report }) {
  const applied = status.lastAppliedRevision ?? status.history?.find((release) => release.status === 'deployed')?.chartVersion;
  const attempted = status.lastAttemptedRevision;
  const source = sources.findLast(({ object }) => conditionOf(object, 'Ready')?.status === 'False' || !object) ?? sources.at(-1);
  const current = report.resources.filter(({ health }) => isHealthy(health));
  return h('section.card.standing',
    tile('Status', badge(summary.health), summary.sync),
    tile('Applied revision', shortRevision(applied) || h('span.faint', 'None'),
      attempted && attempted !== applied ? `Last attempted: ${shortRevision(attempted)}` : `Reconciled every ${spec.interval}`),
    tile('Source', sourceBadge(source?.object), source ? `${source.ref.kind} ${source.ref.name}` : 'It names no source'),
    tile('Objects', `${current.length} of ${report.resources.length}`, 'are healthy'));
}

/** @param {FluxApp} app */
function banners({ object, summary, sources, waitingFor }) {
  const condition = (type) => conditionOf(object, type) ?? {};
  const [ready, stalled, released, drifted] = ['Ready', 'Stalled', 'Released', 'Drifted'].map(condition);
  return [
    object.spec.suspend && banner('plain', 'Suspended.', 'Flux applies no commit and corrects no drift until you resume it.'),
    stalled.status === 'True' && banner('bad', `Stalled: ${stalled.reason}.`, stalled.message, ' Flux does not try again until something changes.'),
    ready.status === 'False' && banner(ready.reason === 'DependencyNotReady' ? 'warn' : 'bad', ready.reason, ready.message),
    released.status === 'False' && released.message !== ready.message && banner('bad', released.reason, released.message),
    drifted.status === 'True' && banner('warn', drifted.reason, drifted.message),
    summary.health === 'Reconciling' && banner('busy', 'Reconciling.', waitingFor?.join('; ') || `It ${summary.message}`),
    sources.map(({ ref, object: source }) => conditionOf(source, 'Ready')?.status === 'False' &&
      banner('bad', `${ref.kind} ${ref.name} is not Ready.`, conditionOf(source, 'Ready').message)),
  ];
}
