// The Timeline tab: the changes to one Application, its resources and its repositories.

import { h } from '../dom.js';
import { keyOf } from '../format.js';
import { liveTimeline } from '../timeline/view.js';
import { sourcesOf } from './model.js';

const DESCENDANT_KINDS = new Set(['Pod', 'ReplicaSet', 'Job', 'ControllerRevision', 'EndpointSlice', 'Endpoints']);

/** @returns {import('./app.js').Tab} */
export function timelineTab() {
  const timeline = liveTimeline();
  let loaded = false;
  return {
    label: 'Timeline',
    async load(app) {
      await timeline.load(changeFilter(app));
      loaded = true;
    },
    draw: () => loaded ? timeline.draw() : h('p.loading', 'Loading…'),
  };
}

/**
 * Returns a filter for the changes that belong to an Application. The journal does not record
 * the owners of deleted objects, so pods and other descendants are matched by name prefix.
 * @param {import('./model.js').App} app
 * @returns {(change: import('../timeline/model.js').Change) => boolean}
 */
function changeFilter(app) {
  const refs = app.report.resources.map((resource) => resource.ref);
  const managed = new Set(refs.map(keyOf));
  const isDescendant = (object) => DESCENDANT_KINDS.has(object.kind) &&
    refs.some((ref) => ref.namespace === object.namespace && `${object.name}-`.startsWith(`${ref.name}-`));
  const isSource = ({ name }) => sourcesOf(app.spec).some(({ repoURL }) => repoURL.toLowerCase().includes(name.slice(name.indexOf('/') + 1).toLowerCase()));
  return ({ cluster, verb, object }) => {
    if (verb === 'committed') return isSource(object);
    return keyOf(object) === keyOf(app.ref) || (cluster === app.cluster && (managed.has(keyOf(object)) || isDescendant(object)));
  };
}
