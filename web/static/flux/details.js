// The History and Details tabs of a Kustomization or a HelmRelease.

import { factsCard } from '../app/layout.js';
import { manifest } from '../app/yaml.js';
import { h } from '../dom.js';
import { ago, formatTime, shortRevision } from '../format.js';
import { clock } from '../live.js';
import { badge, emptyState, linkIfURL, table } from '../widgets.js';

/** @typedef {import('./app.js').FluxApp} FluxApp */

/** @param {?Record<string, any>} object @param {string} type */
export const conditionOf = (object, type) => object?.status?.conditions?.find((condition) => condition.type === type);

/** Returns the badge of a source. @param {?Record<string, any>} source */
export function sourceBadge(source) {
  if (!source) return badge('NotFound');
  if (source.spec.suspend) return badge('Suspended');
  // A HelmRepository of the type oci has no status.
  if (source.spec.type === 'oci') return badge('Ready');
  return badge({ True: 'Ready', False: 'NotReady' }[conditionOf(source, 'Ready')?.status] ?? 'Reconciling');
}

const when = (time) => time && h('time', { title: formatTime(time) }, ago(time, clock.now));

const RELEASE_BADGES = { deployed: 'Succeeded', failed: 'Failed', superseded: 'Pending' };

/** The columns of status.history, for each kind. */
const HISTORY = {
  Kustomization: {
    Revision: (entry) => shortRevision(entry.metadata?.revision),
    Outcome: ({ lastReconciledStatus: reason }) => badge(reason === 'ReconciliationSucceeded' ? 'Succeeded' : 'Failed', reason),
    Passes: (entry) => entry.totalReconciliations,
    First: (entry) => when(entry.firstReconciled),
    Last: (entry) => when(entry.lastReconciled),
  },
  HelmRelease: {
    Release: (entry) => `${entry.name}.v${entry.version}`,
    Status: ({ status }) => badge(Object.hasOwn(RELEASE_BADGES, status) ? RELEASE_BADGES[status] : 'Unknown', status),
    Chart: (entry) => `${entry.chartName}@${entry.chartVersion}`,
    Action: (entry) => entry.action,
    Deployed: (entry) => when(entry.lastDeployed),
  },
};

/** @type {import('../app/app.js').Tab} */
export const historyTab = {
  label: 'History',
  /** @param {FluxApp} app */
  draw({ ref, object }) {
    const entries = object.status?.history ?? [];
    if (!entries.length) return h('section.card', emptyState('rewind', 'Nothing applied yet', 'Flux lists its latest attempts here.'));
    const columns = HISTORY[ref.kind];
    return h('section.card.history', table(Object.keys(columns), entries.map((entry) => h('tr', Object.values(columns).map((cell) => h('td', cell(entry)))))));
  },
};

/** @param {{open: (ref: import('../format.js').Ref) => void}} panel @returns {import('../app/app.js').Tab} */
export const detailsTab = (panel) => ({
  label: 'Details',
  /** @param {FluxApp} app */
  draw: ({ object, sources }) => h('div.details',
    h('div',
      factsCard('Conditions', (object.status?.conditions ?? []).map(({ type, status, reason, message }) => [type, [h('b', `${status}, ${reason}`), h('div', message)]])),
      sources.map(({ ref, object: source }) => factsCard(ref.kind, [
        ['Name', h('button.button', { type: 'button', onclick: () => panel.open(ref) }, `${ref.namespace}/${ref.name}`)],
        ['Status', sourceBadge(source)], ['Message', conditionOf(source, 'Ready')?.message], ['URL', source?.spec.url && linkIfURL(source.spec.url)],
        ['Revision', source?.status?.artifact?.revision], ['Interval', source?.spec.interval],
      ]))),
    h('section.card', h('header', h('h2', 'Spec')), manifest(object.spec))),
});
