// The resources, down to pods, as a graph that grows from left to right.

import { h } from '../dom.js';
import { keyOf } from '../format.js';
import { redraw } from '../live.js';
import { emptyState, mark, toneOf } from '../widgets.js';

/**
 * @typedef {object} Box
 * @property {import('../format.js').Ref} ref
 * @property {Box[]} children
 * @property {{status: string, message?: string}} [health]
 * @property {string} [sync]
 * @property {string} [note]
 * @property {boolean} [absent]
 * @property {number} [folded] how many siblings it stands for
 */

const WIDTH = 278;
const HEIGHT = 46;
const COLUMN = WIDTH + 44;
const ROW = HEIGHT + 10;
/** A parent is level with the middle of its children, but no more rows than this below the first. */
const SAG = 2;
const SIBLINGS_SHOWN = 6;

const SHORT_KINDS = {
  Application: 'app', Deployment: 'dep', Service: 'svc', Namespace: 'ns', Ingress: 'ing', Secret: 'sec',
  StatefulSet: 'sts', Endpoints: 'ep', EndpointSlice: 'eps',
};

/** Gives "hpa" for HorizontalPodAutoscaler. @param {string} kind */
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
        return h('section.card', emptyState('layers', 'No resources', 'The source has given no manifests yet. If it cannot, a condition above says why.'));
      }
      const placed = layOut(root);
      const width = placed.reduce((furthest, { x }) => Math.max(furthest, x), 0) + WIDTH;
      const height = placed.reduce((lowest, { y }) => Math.max(lowest, y), 0) + HEIGHT;
      return h('section.card.canvas', h('div.graph', { style: `--width: ${width}px; --height: ${height}px; --box-width: ${WIDTH}px; --box-height: ${HEIGHT}px` },
        h('svg', { width, height, 'aria-hidden': true }, h('path', { d: placed.filter(({ parent }) => parent).map(edge).join('') })),
        placed.map((place) => drawBox(place, open, panel.isOpen))));
    },
  };
}

/** @param {import('./model.js').App} app @returns {Box} */
function boxesOf(app, unfolded) {
  const grow = (node) => ({ ...node, children: fold(node, (node.children ?? []).map(grow), unfolded) });
  const live = new Map(app.report.tree.map((node) => [keyOf(node.ref), node]));
  const managed = app.report.resources.map((resource) => ({
    ...grow(live.get(keyOf(resource.ref)) ?? { ref: resource.ref }),
    health: resource.health, sync: resource.sync, absent: !resource.live, note: noteOn(resource),
  }));
  const orphans = app.report.orphans.map((node) => ({ ...grow(node), note: 'orphan' }));
  const hasPods = (box) => Number(box.ref.kind === 'Pod' || box.children.some((child) => child.ref.kind === 'ReplicaSet' || hasPods(child)));
  managed.sort((a, b) => hasPods(b) - hasPods(a));
  return { ref: app.ref, health: app.status.health, sync: app.status.sync?.status, children: [...managed, ...orphans] };
}

function noteOn({ hook, phases, requiresPruning, live }) {
  if (hook) return `${phases?.join(', ') ?? ''} hook`;
  if (requiresPruning) return 'not in git';
  return live?.spec?.replicas === undefined ? '' : `${live.status?.readyReplicas ?? 0}/${live.spec.replicas} ready`;
}

/** Keeps a long run of children short. Those in trouble, or with children of their own, are the last to be hidden. */
function fold(parent, children, unfolded) {
  const interest = (box) => Number(box.children.length > 0) + Number((box.health?.status ?? 'Healthy') !== 'Healthy');
  children.sort((a, b) => interest(b) - interest(a));
  if (children.length <= SIBLINGS_SHOWN + 1 || unfolded.has(keyOf(parent.ref))) return children;
  return [...children.slice(0, SIBLINGS_SHOWN), { ref: parent.ref, folded: children.length - SIBLINGS_SHOWN, children: [] }];
}

/** Gives each leaf a row. The result is in reading order, which is also the order of the Tab key. @param {Box} root */
function layOut(root) {
  const placed = [];
  let rows = 0;
  const place = (box, depth, parent) => {
    const at = { box, parent, depth, x: depth * COLUMN, y: 0 };
    placed.push(at);
    const below = box.children.map((child) => place(child, depth + 1, at).y);
    at.y = below.length ? Math.min((below[0] + below.at(-1)) / 2, below[0] + SAG * ROW) : rows++ * ROW;
    return at;
  };
  place(root, 0, null);
  return placed;
}

/** A line across, down or up, and across again, with rounded corners. */
function edge({ parent, x, y }) {
  const [left, from, to] = [parent.x + WIDTH, parent.y + HEIGHT / 2, y + HEIGHT / 2];
  const middle = (left + x) / 2;
  const radius = Math.min(10, Math.abs(to - from) / 2);
  const turn = Math.sign(to - from) * radius;
  return `M${left} ${from}H${middle - radius}q${radius} 0 ${radius} ${turn}V${to - turn}q0 ${turn} ${radius} ${turn}H${x}`;
}

function drawBox({ box, x, y, depth }, open, isOpen) {
  const props = { type: 'button', style: `--x: ${x}px; --y: ${y}px; --depth: ${depth}`, onclick: () => open(box) };
  if (box.folded) return h('button.node.folded', props, `Show ${box.folded} more`);
  const { ref, health, sync } = box;
  const unwell = health?.status && health.status !== 'Healthy';
  const tone = unwell ? toneOf(health.status) : sync === 'OutOfSync' && 'warn';
  const note = box.note || (unwell && health.status);
  return h('button.node', {
    ...props, class: [tone && `amiss ${tone}`, box.absent && 'absent'].filter(Boolean).join(' '),
    title: [ref.name, health?.message].filter(Boolean).join('\n'), 'aria-pressed': isOpen(ref),
  },
  h('span.kind', { 'aria-hidden': true }, shortKind(ref.kind)),
  // Generated names differ only at the end, so it is the middle that gives way.
  h('span.label', h('b', h('span', ref.name.slice(0, -5)), h('span', ref.name.slice(-5))), h('small', ref.kind, note && ` · ${note}`)),
  health?.status && mark(health.status), sync && mark(sync));
}
