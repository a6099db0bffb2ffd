// The Logs page of the resource panel, for a pod and for anything that has pods.

import { post } from '../api.js';
import { h } from '../dom.js';
import { formatTime, keyOf } from '../format.js';
import { buttonGroup, dropdown, isHealthy } from '../widgets.js';
import { flatten } from './model.js';

/** @typedef {import('../format.js').Ref} Ref */
/** @typedef {{pods: string[], pod?: string, containers: string[], container?: string, lines: {time: string, text: string}[], reason?: string}} Log */

/** @param {Ref} ref */
const isPod = (ref) => ref.kind === 'Pod' && !ref.group;

/** Returns the pod itself, or the pods below an object, with the unhealthy ones first. @param {import('./model.js').App} app @param {Ref} ref */
function podsOf(app, ref) {
  if (isPod(ref)) return [ref];
  const node = flatten(app.report.tree).find((candidate) => keyOf(candidate.ref) === keyOf(ref));
  const healthy = ({ health }) => Number(isHealthy(health));
  return flatten(node?.children ?? []).filter((child) => isPod(child.ref)).sort((a, b) => healthy(a) - healthy(b)).map((child) => child.ref);
}

/** A Job counts even without pods, so that its page can say where the log has gone. @param {import('./model.js').App} app @param {Ref} ref */
export const hasLog = (app, ref) => (ref.group === 'batch' && ref.kind === 'Job') || podsOf(app, ref).length > 0;

/** @param {import('./model.js').App} app @param {import('./resource.js').PanelSelection} selection @returns {Promise<Log>} */
export async function loadLog(app, selection) {
  const pods = podsOf(app, selection.ref);
  const object = pods.find(({ name }) => name === selection.pod) ?? pods[0];
  if (!object) return { pods: [], containers: [], lines: [], reason: 'This Job has no pod now. A log is deleted with its pod, as when a hook has a delete policy.' };
  const subject = { cluster: app.cluster, object };
  const { spec } = await post('/objects/get', subject);
  const containers = [...spec.containers, ...spec.initContainers ?? []].map(({ name }) => name);
  const container = containers.find((name) => name === selection.container) ?? containers[0];
  // A container that has not started has no log. That must not fail the page, or the user could not choose another container.
  const read = await post('/objects/log', { ...subject, container, previous: selection.previous })
    .then((lines) => ({ lines }), (error) => ({ lines: [], reason: error.message }));
  return { pods: pods.map(({ name }) => name), pod: object.name, containers, container, ...read };
}

/** @param {Log} log @param {import('./resource.js').PanelSelection} selection @param {(changes: object) => void} update */
export function drawLog({ pods, pod, containers, container, lines, reason }, selection, update) {
  const choices = (names) => names.map((name) => [name, name]);
  return [
    pod && h('div.toolbar',
      !isPod(selection.ref) && dropdown('Pod', choices(pods), pod, (chosen) => update({ pod: chosen })),
      dropdown('Container', choices(containers), container, (chosen) => update({ container: chosen })),
      buttonGroup('Container instance', [[false, 'Current'], [true, 'Previous']], selection.previous, (previous) => update({ previous }))),
    lines.length ? h('pre.code', lines.map((line) => h('div', h('span.faint', formatTime(line.time)), '  ', line.text)))
      : h('p.nothing', reason ?? 'The log is empty.'),
  ];
}
