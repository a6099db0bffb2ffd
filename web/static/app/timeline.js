// The part of the timeline that concerns one Application.

import { h } from '../dom.js';
import { keyOf } from '../format.js';
import { liveTimeline } from '../timeline/view.js';
import { sourcesOf } from './model.js';

const DESCENDANTS = new Set(['Pod', 'ReplicaSet', 'Job', 'ControllerRevision', 'EndpointSlice', 'Endpoints']);

/** @returns {import('./app.js').Tab} */
export function timelineTab() {
  const timeline = liveTimeline();
  let loaded = false;
  return {
    label: 'Timeline',
    async load(app) {
      await timeline.load(concerns(app));
      loaded = true;
    },
    draw: () => loaded ? timeline.draw() : h('p.loading', 'Loading…'),
  };
}

/**
 * The journal does not say who owned an object that has gone, so descendants are known by their names.
 * @param {import('./model.js').App} app
 * @returns {(change: import('../timeline/model.js').Change) => boolean}
 */
function concerns(app) {
  const refs = app.report.resources.map((resource) => resource.ref);
  const managed = new Set(refs.map(keyOf));
  const isBelow = (object) => DESCENDANTS.has(object.kind) &&
    refs.some((ref) => ref.namespace === object.namespace && `${object.name}-`.startsWith(`${ref.name}-`));
  const isSource = ({ name }) => sourcesOf(app.spec).some(({ repoURL }) => repoURL.toLowerCase().includes(name.slice(name.indexOf('/') + 1).toLowerCase()));
  return ({ cluster, verb, object }) => {
    if (verb === 'committed') return isSource(object);
    return keyOf(object) === keyOf(app.ref) || (cluster === app.cluster && (managed.has(keyOf(object)) || isBelow(object)));
  };
}
