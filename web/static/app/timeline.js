// The Timeline tab: the changes to one Application, its resources and its repositories.

import { hostedRepository } from '../clusterinfo.js';
import { h } from '../dom.js';
import { keyOf } from '../format.js';
import { liveTimeline } from '../timeline/view.js';
import { sourcesOf } from './model.js';

/** @typedef {import('../timeline/model.js').Change} Change */

/** The field managers with which Argo CD writes an Application's objects, and its status. */
const SYNC_ACTOR = 'argocd-controller';
const STATUS_ACTOR = 'argocd-application-controller';

const DESCENDANT_KINDS = new Set(['Pod', 'ReplicaSet', 'Job', 'ControllerRevision', 'EndpointSlice', 'Endpoints']);

/** @returns {import('./app.js').Tab} */
export function timelineTab() {
  const timeline = liveTimeline();
  let loaded = false;
  return {
    label: 'Timeline',
    async load(app) {
      await timeline.load((journal) => changesOf(app, journal));
      loaded = true;
    },
    draw: () => loaded ? timeline.draw() : h('p.loading', 'Loading…'),
  };
}

/**
 * Returns the objects that an Application's syncs have written, which include those that it has since pruned. A
 * sync writes objects and then, before anything else runs, their results to the Application's status.
 * @param {import('./model.js').App} app @param {Change[]} journal @returns {import('../format.js').Ref[]}
 */
function syncedObjects(app, journal) {
  const synced = [];
  let written = [];
  for (const change of journal) {
    if (change.actor === SYNC_ACTOR && change.verb !== 'reported') {
      written.push(change);
    } else if (change.actor === STATUS_ACTOR && change.fields?.some(({ path }) => path.startsWith('status.operationState'))) {
      if (keyOf(change.object) === keyOf(app.ref)) synced.push(written.filter(({ time }) => time === change.time).map(({ object }) => object));
      written = [];
    }
  }
  return synced.flat();
}

/**
 * Returns the changes that belong to an Application. The journal does not record
 * the owners of deleted objects, so pods and other descendants are matched by name prefix.
 * @param {import('./model.js').App} app @param {Change[]} journal
 */
function changesOf(app, journal) {
  const managed = new Map([...app.report.resources.map((resource) => resource.ref), ...syncedObjects(app, journal)].map((ref) => [keyOf(ref), ref]));
  const refs = [...managed.values()];
  const isDescendant = (object) => DESCENDANT_KINDS.has(object.kind) &&
    refs.some((ref) => ref.namespace === object.namespace && `${object.name}-`.startsWith(`${ref.name}-`));
  const repositories = sourcesOf(app.spec).map(({ repoURL }) => hostedRepository(app.info, repoURL));
  return journal.filter(({ cluster, verb, object }) => {
    if (verb === 'committed') return repositories.includes(object.name);
    return keyOf(object) === keyOf(app.ref) || (cluster === app.cluster && (managed.has(keyOf(object)) || isDescendant(object)));
  });
}
