// The graph of dependsOn between Flux's apps. Each app stands to the right of the apps that it waits for.

import { COLUMN, drawGraph, ROW } from '../app/tree.js';
import { h } from '../dom.js';
import { keyOf } from '../format.js';
import { appURL, navigate } from '../url.js';
import { emptyState } from '../widgets.js';

/** @typedef {import('../format.js').Ref} Ref */
/** @typedef {Ref & {health?: string, sync?: string, message?: string, dependsOn?: Ref[]}} App an item of GET /api/fleet, or the Ref of an app that does not exist */

/** Returns the keys that can be reached from some keys. @param {string[]} start @param {(key: string) => string[]} next */
function reachable(start, next) {
  const found = new Set(start);
  for (const key of found) next(key).forEach((other) => found.add(other));
  return found;
}

/**
 * Draws the chosen apps, all that they wait for, and all that wait for them.
 * @param {App[]} all @param {Ref[]} chosen @param {Ref} [current] the app whose page this is
 */
export function dependencyGraph(all, chosen, current) {
  const apps = new Map([...all.flatMap((app) => app.dependsOn ?? []), ...all].map((app) => [keyOf(app), app]));
  const needs = (key) => (apps.get(key)?.dependsOn ?? []).map(keyOf);
  const dependents = Map.groupBy(all.flatMap((app) => needs(keyOf(app)).map((need) => [need, keyOf(app)])), ([need]) => need);
  const neededBy = (key) => (dependents.get(key) ?? []).map(([, dependent]) => dependent);
  const start = chosen.map(keyOf).filter((key) => needs(key).length + neededBy(key).length > 0);
  const shown = reachable([...reachable(start, neededBy)], needs);
  if (!shown.size) return h('section.card', emptyState('layers', 'No dependencies', 'Nothing here has a dependsOn, or is named in one.'));

  const places = layOut([...shown].sort(), needs);
  const inCycle = (key) => reachable(needs(key), needs).has(key);
  const placed = [...places].map(([key, place]) => ({ ...place, box: boxOf(apps.get(key), inCycle(key)) }));
  const edges = [...places].flatMap(([key, place]) => needs(key).map((need) => ({ ...place, parent: places.get(need) })).filter(({ parent }) => parent.x < place.x));
  return drawGraph(placed, edges, (box) => navigate(appURL(box.ref)), (ref) => Boolean(current) && keyOf(ref) === keyOf(current));
}

/**
 * Gives each app a column after all its dependencies, and a row below those of earlier branches. The edge that closes
 * a cycle is passed over.
 * @param {string[]} keys @param {(key: string) => string[]} needs
 * @returns {Map<string, {x: number, y: number, depth: number}>}
 */
function layOut(keys, needs) {
  const depths = new Map();
  const depthOf = (key) => {
    if (!depths.has(key)) {
      depths.set(key, -1);
      depths.set(key, Math.max(-1, ...needs(key).map(depthOf)) + 1);
    }
    return depths.get(key);
  };
  keys.forEach(depthOf);
  const places = new Map();
  const freeRows = [];
  const place = (key, parentRow) => {
    const depth = depths.get(key);
    const row = Math.max(parentRow, freeRows[depth] ?? 0);
    places.set(key, { x: depth * COLUMN, y: row * ROW, depth });
    freeRows[depth] = row + 1;
    for (const next of keys) {
      if (!places.has(next) && depths.get(next) === depth + 1 && needs(next).includes(key)) place(next, row);
    }
  };
  for (const key of keys.filter((candidate) => depths.get(candidate) === 0)) place(key, Math.max(0, ...freeRows));
  return places;
}

/** @param {App} app @param {boolean} inCycle @returns {import('../app/tree.js').Box} */
const boxOf = ({ group, kind, namespace, name, health, sync, message }, inCycle) => ({
  ref: { group, kind, namespace, name }, children: [], absent: !health,
  health: { status: health ?? 'NotFound', message: message && `It ${message}` },
  note: inCycle ? 'in a cycle' : health === 'NotReady' ? sync : health && namespace,
});
