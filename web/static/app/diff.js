// The Diff tab: each live object compared with what a sync would produce.

import { h } from '../dom.js';
import { nameOf, plural } from '../format.js';
import { emptyState } from '../widgets.js';
import { outOfSyncResources } from './model.js';
import { highlighted, yamlLines } from './yaml.js';

/** @typedef {{sign: ' ' | '-' | '+', text: string}} Line */

const CONTEXT_LINES = 3;
/** Aligning lines takes a table with a cell for each pair of lines. Above this size, the differing part is shown as removed and added whole. */
const MAX_LINE_PAIRS = 4e6;

/** @type {import('./app.js').Tab} */
export const diffTab = {
  label: 'Diff',
  draw(app) {
    const resources = outOfSyncResources(app);
    if (resources.length) {
      return [
        h('p.diff-legend', h('span.removed', '− live'), h('span.added', '+ desired'), 'Ignored fields are left out, and Secrets are masked.'),
        resources.map((resource) => h('section.card',
          h('header', h('h2', `${resource.ref.kind} ${nameOf(resource.ref)}`), h('small', diffSummary(resource))), diffOf(resource))),
      ];
    }
    return h('section.card', app.status.sync?.status === 'Synced'
      ? emptyState('ok', 'No differences', 'The live objects match git.')
      : emptyState('unknown', 'Nothing to compare', 'No difference can be shown until the application has been compared with git.'));
  },
};

function diffSummary({ desired, live, file, line }) {
  if (!desired) return 'Not in git: a sync with pruning will delete it';
  return [live ? 'Differs' : 'Not in the cluster', file && (line ? `${file}:${line}` : file)].filter(Boolean).join(' · ');
}

const withoutManagedFields = ({ metadata: { managedFields, ...metadata } = {}, ...rest }) => ({ ...rest, metadata });

/** Draws the diff of one of a report's resources. */
export function diffOf({ desired, live, predicted, normalized }) {
  const side = (exists, compared) => exists ? yamlLines(withoutManagedFields(compared ?? exists)) : [];
  const lines = compareLines(side(live, normalized), side(desired, predicted));
  const near = (i) => lines.slice(Math.max(i - CONTEXT_LINES, 0), i + CONTEXT_LINES + 1).some(({ sign }) => sign !== ' ');
  const drawn = [];
  let skipped = 0;
  lines.forEach(({ sign, text }, i) => {
    if (near(i)) drawn.push(h('div', { class: { '-': 'removed', '+': 'added' }[sign] }, h('span.sign', sign), highlighted(text)));
    else skipped++;
    if (skipped && (i === lines.length - 1 || near(i + 1))) {
      drawn.push(h('div.skipped', `${plural(skipped, 'line')} unchanged`));
      skipped = 0;
    }
  });
  return h('pre.code.diff', drawn);
}

/** @param {string[]} before @param {string[]} after @returns {Line[]} */
function compareLines(before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [a, b] = [before, after].map((lines) => lines.slice(head, lines.length - tail));
  const signed = (sign, lines) => lines.map((text) => ({ sign, text }));
  const middle = a.length * b.length > MAX_LINE_PAIRS ? [...signed('-', a), ...signed('+', b)] : align(a, b);
  return [...signed(' ', before.slice(0, head)), ...middle, ...signed(' ', before.slice(before.length - tail))];
}

/**
 * Diffs two lists of lines by their longest common subsequence. common[i][j] is its length for a.slice(i) and b.slice(j).
 * @returns {Line[]}
 */
function align(a, b) {
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  /** @type {Line[]} */
  const lines = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      lines.push({ sign: ' ', text: a[i++] });
      j++;
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) {
      lines.push({ sign: '-', text: a[i++] });
    } else {
      lines.push({ sign: '+', text: b[j++] });
    }
  }
  return lines;
}
