// Computes the timeline's data from the journal. Nothing here draws.

import { DAY, HOUR, MINUTE, SECOND, keyOf } from '../format.js';

/**
 * A sim.Change, with its time also in milliseconds.
 * @typedef {object} Change
 * @property {number} sequence
 * @property {string} time
 * @property {number} at
 * @property {string} [cluster]
 * @property {string} actor
 * @property {string} verb
 * @property {import('../format.js').Ref} object
 * @property {number} [cause]
 * @property {{path: string, from?: string, to?: string}[]} [fields]
 * @property {string} text
 */
/** @typedef {{from: number, to: number}} Period */
/** @typedef {{at: number, from: number, to: number, change: Change}} Step */
/** @typedef {{object: import('../format.js').Ref, desired: Step[], ready: Step[]}} Series */

/** An actor's role sets its colour and the position of its lane. An actor that matches no pattern is a person or a person's tool. */
const ROLES = [
  ['git', /^git$/],
  ['argo', /argocd|applicationset/],
  ['autoscaler', /autoscaler|^hpa/],
  ['system', /controller|kubelet|scheduler|collector|provisioner|^kube-|^gitopsim$/],
];
const LANE_ORDER = ['git', 'person', 'argo', 'autoscaler', 'system'];
const TICK_SIZES = [100, 500, SECOND, 2 * SECOND, 5 * SECOND, 10 * SECOND, 30 * SECOND, MINUTE, 2 * MINUTE, 5 * MINUTE,
  10 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY];
const MAX_TICKS = 8;
/** Actors that undo each other's scaling this many times are reported as fighting. */
const FIGHT_THRESHOLD = 3;

/** Adds `at` to changes from the server. @param {Omit<Change, 'at'>[]} changes @returns {Change[]} */
export const withTimestamps = (changes) => changes.map((change) => ({ ...change, at: Date.parse(change.time) }));

/** @param {string} actor */
export const roleOf = (actor) => ROLES.find(([, pattern]) => pattern.test(actor))?.[0] ?? 'person';

/** @param {Period} period @param {{at: number}} moment */
export const isWithin = (period, { at }) => at >= period.from && at <= period.to;

/** @param {Change[]} changes @returns {[string, Change[]][]} */
export function lanesOf(changes) {
  const rank = (actor) => LANE_ORDER.indexOf(roleOf(actor));
  return [...Map.groupBy(changes, (change) => change.actor)].sort(([a], [b]) => rank(a) - rank(b) || a.localeCompare(b));
}

/**
 * The series are cached, because every clock tick redraws the timeline while its changes stay the same.
 * @type {WeakMap<Change[], Series[]>}
 */
const seriesCache = new WeakMap();

/**
 * Returns the workloads whose replicas changed in a period, the most often scaled first.
 * @param {Change[]} changes
 * @param {Period} period
 * @returns {Series[]}
 */
export function seriesOf(changes, period) {
  if (!seriesCache.has(changes)) seriesCache.set(changes, buildSeries(changes));
  const count = (steps) => steps.filter((step) => isWithin(period, step)).length;
  return seriesCache.get(changes)
    .map((series) => ({ series, scaled: count(series.desired), readyChanges: count(series.ready) }))
    .filter(({ scaled, readyChanges }) => scaled + readyChanges > 0)
    .sort((a, b) => b.scaled - a.scaled || b.readyChanges - a.readyChanges)
    .map(({ series }) => series);
}

function buildSeries(changes) {
  const all = new Map();
  for (const change of changes) {
    // A ReplicaSet would repeat its Deployment's plot, and Argo CD's own controller is only a placeholder.
    if (change.object.kind === 'ReplicaSet' || change.object.name === 'argocd-application-controller') continue;
    for (const { path, from, to } of change.fields ?? []) {
      const line = path === 'spec.replicas' ? 'desired' : path === 'status.readyReplicas' && 'ready';
      if (!line) continue;
      const key = `${change.cluster} ${keyOf(change.object)}`;
      if (!all.has(key)) all.set(key, { object: change.object, desired: [], ready: [] });
      all.get(key)[line].push({ at: change.at, from: Number(from) || 0, to: Number(to) || 0, change });
    }
  }
  return [...all.values()];
}

/** Returns the actors that keep undoing each other's scaling and how often they did, or null. @param {Step[]} steps */
export function fightOf(steps) {
  const actors = new Set();
  let undone = 0;
  steps.forEach((step, i) => {
    const last = steps[i - 1];
    if (!last || last.change.actor === step.change.actor || (step.to - step.from) * (last.to - last.from) >= 0) return;
    actors.add(last.change.actor).add(step.change.actor);
    undone++;
  });
  return undone >= FIGHT_THRESHOLD ? { actors: [...actors], undone } : null;
}

/** Returns the interval and the times of the axis labels. @param {Period} period */
export function ticksOf({ from, to }) {
  const size = TICK_SIZES.find((candidate) => (to - from) / candidate <= MAX_TICKS) ?? (to - from) / MAX_TICKS;
  const first = Math.ceil(from / size) * size;
  return { size, times: Array.from({ length: Math.floor((to - first) / size) + 1 }, (_, i) => first + i * size) };
}

/** Returns a change's known causes, oldest first. @param {Change[]} changes @param {Change} change @param {number} limit */
export function causesOf(changes, change, limit) {
  const chain = [];
  for (let link = change; link?.cause && chain.length < limit;) {
    const { cause } = link;
    link = changes.findLast((earlier) => earlier.sequence === cause);
    if (link) chain.unshift(link);
  }
  return chain;
}
