// The Resources tab: an Application's resources down to pods, as a tree drawn from left to right.

import { h } from '../dom.js';
import { keyOf } from '../format.js';
import { redraw } from '../live.js';
import { emptyState, isHealthy, statusIcon, toneOf } from '../widgets.js';
import { refusalOf } from './model.js';

/**
 * @typedef {object} Box
 * @property {import('../format.js').Ref} ref
 * @property {Box[]} children
 * @property {{status: string, message?: string}} [health]
 * @property {string} [sync]
 * @property {string} [note]
 * @property {string} [refusal] why the last sync could not apply the object
 * @property {boolean} [absent]
 * @property {number} [folded] for a "Show more" box, the number of hidden siblings
 */

/** The layout is computed for boxes of this width. In a narrow window it is squeezed, down to MIN_SCALE. */
const WIDTH = 278;
const MIN_SCALE = 0.55;
const HEIGHT = 46;
export const COLUMN = WIDTH + 44;
export const ROW = HEIGHT + 10;
/** A parent is drawn level with the middle of its children, but at most this many rows below the first child. */
const MAX_PARENT_OFFSET = 2;
const SIBLINGS_SHOWN = 6;

const SHORT_KINDS = {
  Application: 'app', Kustomization: 'ks', Deployment: 'dep', Service: 'svc', Namespace: 'ns', Ingress: 'ing', Secret: 'sec',
  StatefulSet: 'sts', Endpoints: 'ep', EndpointSlice: 'eps',
};

/** Abbreviates a kind, such as "hpa" for HorizontalPodAutoscaler. @param {string} kind */
function shortKind(kind) {
  if (Object.hasOwn(SHORT_KINDS, kind)) return SHORT_KINDS[kind];
  const initials = kind.replace(/[^A-Z]/g, '');
  return (initials.length > 1 ? initials : kind).slice(0, 3).toLowerCase();
}

/** @returns {import('./app.js').Tab} */
export function treeTab(panel) {
  const unfolded = new Set();
  const open = (box) => box.folded ? unfolded.add(keyOf(box.ref)) && redraw() : panel.open(box.ref);
  return {
    label: 'Resources',
    draw(app) {
      const root = boxesOf(app, unfolded);
      if (!root.children.length) {
        return h('section.card', emptyState('layers', 'No resources', 'No manifests have been rendered yet. If rendering failed, a condition above says why.'));
      }
      const placed = layOut(root);
      return drawGraph(placed, placed.filter(({ parent }) => parent), open, panel.isOpen);
    },
  };
}

/**
 * Draws boxes, and the lines between them.
 * @param {{box: Box, x: number, y: number, depth: number}[]} placed
 * @param {{parent: {x: number, y: number}, x: number, y: number}[]} edges each leads from a parent to the box at x and y
 * @param {(box: Box) => void} open @param {(ref: import('../format.js').Ref) => boolean} isOpen
 */
export function drawGraph(placed, edges, open, isOpen) {
  const width = placed.reduce((furthest, { x }) => Math.max(furthest, x), 0) + WIDTH;
  const height = placed.reduce((lowest, { y }) => Math.max(lowest, y), 0) + HEIGHT;
  const style = `--width: ${width}; --min-scale: ${MIN_SCALE}; --height: ${height}px; --box-width: ${WIDTH}; --box-height: ${HEIGHT}px`;
  return h('section.card.canvas', h('div.graph', { style },
    h('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': true }, h('path', { d: edges.map(edge).join('') })),
    placed.map((place) => drawBox(place, open, isOpen))));
}

/** @param {import('./model.js').App} app @returns {Box} */
function boxesOf(app, unfolded) {
  const toBox = (node) => ({ ...node, children: fold(node, (node.children ?? []).map(toBox), unfolded) });
  const live = new Map(app.report.tree.map((node) => [keyOf(node.ref), node]));
  const managed = app.report.resources.map((resource) => ({
    ...toBox(live.get(keyOf(resource.ref)) ?? { ref: resource.ref }),
    health: resource.health, sync: resource.sync, absent: !resource.live, note: resourceNote(resource), refusal: refusalOf(app, resource),
  }));
  const orphans = app.report.orphans.map((node) => ({ ...toBox(node), note: 'orphan' }));
  const hasPods = (box) => Number(box.ref.kind === 'Pod' || box.children.some((child) => child.ref.kind === 'ReplicaSet' || hasPods(child)));
  managed.sort((a, b) => hasPods(b) - hasPods(a));
  return { ref: app.ref, health: app.status.health, sync: app.status.sync?.status, children: [...managed, ...orphans] };
}

function resourceNote({ hook, phases, requiresPruning, live }) {
  if (hook) return `${phases?.join(', ') ?? ''} hook`;
  if (requiresPruning) return 'not in git';
  return live?.spec?.replicas === undefined ? '' : `${live.status?.readyReplicas ?? 0}/${live.spec.replicas} ready`;
}

/**
 * Replaces the end of a long list of children with a "Show more" box. Children that are unhealthy
 * or have children of their own are sorted first, so they are the last to be hidden.
 * @param {import('./model.js').Node} parent @param {Box[]} children @param {Set<string>} unfolded @returns {Box[]}
 */
function fold(parent, children, unfolded) {
  const priority = (box) => Number(box.children.length > 0) + Number(!isHealthy(box.health));
  children.sort((a, b) => priority(b) - priority(a));
  if (children.length <= SIBLINGS_SHOWN + 1 || unfolded.has(keyOf(parent.ref))) return children;
  return [...children.slice(0, SIBLINGS_SHOWN), { ref: parent.ref, folded: children.length - SIBLINGS_SHOWN, children: [] }];
}

/**
 * Positions the boxes, with one row for each leaf. The result is in depth-first order, which is also the tab order.
 * @param {Box} root
 */
function layOut(root) {
  const placed = [];
  let rows = 0;
  const place = (box, depth, parent) => {
    const at = { box, parent, depth, x: depth * COLUMN, y: 0 };
    placed.push(at);
    const below = box.children.map((child) => place(child, depth + 1, at).y);
    at.y = below.length ? Math.min((below[0] + below.at(-1)) / 2, below[0] + MAX_PARENT_OFFSET * ROW) : rows++ * ROW;
    return at;
  };
  place(root, 0, null);
  return placed;
}

/** Returns the SVG path from a parent to a child: horizontal, vertical, then horizontal, with rounded corners. */
function edge({ parent, x, y }) {
  const [left, from, to] = [parent.x + WIDTH, parent.y + HEIGHT / 2, y + HEIGHT / 2];
  const middle = x - (COLUMN - WIDTH) / 2;
  const radius = Math.min(10, Math.abs(to - from) / 2);
  const turn = Math.sign(to - from) * radius;
  return `M${left} ${from}H${middle - radius}q${radius} 0 ${radius} ${turn}V${to - turn}q0 ${turn} ${radius} ${turn}H${x}`;
}

function drawBox({ box, x, y, depth }, open, isOpen) {
  const props = { type: 'button', style: `--x: ${x}; --y: ${y}px; --depth: ${depth}`, onclick: () => open(box) };
  if (box.folded) return h('button.node.folded', props, `Show ${box.folded} more`);
  const { ref, health, sync, refusal } = box;
  const unhealthy = !isHealthy(health);
  // The health is that of the old object, which says nothing about the one that was refused.
  const status = refusal ? 'Refused' : health?.status;
  const tone = refusal || unhealthy ? toneOf(status) : sync === 'OutOfSync' && 'warn';
  const note = refusal ? 'refused' : box.note || (unhealthy && status);
  return h('button.node', {
    ...props, class: [tone && `problem ${tone}`, box.absent && 'absent'].filter(Boolean).join(' '),
    title: [ref.name, refusal ?? health?.message].filter(Boolean).join('\n'), 'aria-pressed': isOpen(ref), 'data-object': `${ref.kind}/${ref.name}`,
  },
  h('span.kind', { 'aria-hidden': true }, shortKind(ref.kind)),
  // Generated names differ only at the end, so a long name is shortened in the middle.
  h('span.label', h('b', h('span', ref.name.slice(0, -5)), h('span', ref.name.slice(-5))), h('small', ref.kind, note && ` · ${note}`)),
  status && statusIcon(status), sync && statusIcon(sync));
}
