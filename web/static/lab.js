// The panel of a cluster that holds a lab: the task, the hint, and the button that verifies the solution.

import { get, post } from './api.js';
import { h } from './dom.js';
import { formatTime } from './format.js';
import { icon } from './icons.js';
import { clock, redraw } from './live.js';
import { badge, banner, button, iconButton } from './widgets.js';

/** @typedef {{name: string, summary: string, task: string, hint?: string}} Lab */

/** @type {Lab | undefined} */
let lab;

const state = {
  /** Until the user chooses, the task is shown only above the list of Applications. @type {boolean | undefined} */
  showTask: undefined,
  showHint: false,
  verifying: false,
  /** The result of the last verification, at the virtual time `at`. @type {?{at: number, error?: import('./api.js').APIError}} */
  result: null,
};

function update(changes) {
  Object.assign(state, changes);
  redraw();
}

export async function loadLab() {
  ({ lab } = await get('/setting').catch(() => ({ lab })));
  redraw();
}

async function verify() {
  update({ verifying: true, result: null });
  const at = clock.now;
  const error = await post('/lab/verify').then(() => undefined, (failure) => failure);
  update({ verifying: false, result: { at, error } });
}

/** Draws text that was written for a terminal. Indented paragraphs, which are commands or tables, keep their layout. @param {string} text */
const paragraphs = (text) => text.split(/\r?\n\s*\n/).map((paragraph) =>
  /^\s/m.test(paragraph) ? h('pre', paragraph.replace(/^ {2}/gm, '')) : h('p', { class: paragraph.includes('Your task:') && 'goal' }, paragraph));

/** @param {import('./api.js').APIError} error */
function failure({ status, message }) {
  if (status !== 409) return banner('bad', 'The lab could not be verified.', message);
  const [goal, ...details] = message.replace(/^not solved yet\. /, '').split('\n');
  return banner('warn', 'Not solved yet.', goal, h('pre', details.join('\n')));
}

export function labPanel() {
  if (!lab) return null;
  if (state.result?.at > clock.now) state.result = null; // A rewind has discarded what was verified.
  const { showTask = location.pathname === '/', showHint, verifying, result } = state;
  const toggle = (label, name, shown) => button(label, () => update({ [name]: !shown }), { id: `lab-${label.toLowerCase()}`, 'aria-expanded': shown });
  return h('aside.lab', { 'aria-label': 'Lab' }, h('div',
    h('header',
      icon('flask'),
      h('h2', `Lab ${lab.name}`),
      h('span.faint.wide-only', lab.summary),
      h('div.lab-actions',
        h('span', { role: 'status' }, result && !result.error && badge('Succeeded', `Solved at ${formatTime(result.at)}`)),
        toggle('Task', 'showTask', showTask),
        lab.hint && toggle('Hint', 'showHint', showHint),
        button(verifying ? 'Verifying…' : 'Verify', verify, { class: 'primary', id: 'lab-verify', disabled: verifying }))),
    showTask && h('div.lab-text.task', paragraphs(lab.task)),
    showHint && h('div.lab-text.lab-hint', h('h3', 'Hint'), paragraphs(lab.hint)),
    h('div.lab-failure', { role: 'alert' }, result?.error && [failure(result.error), iconButton('close', 'Dismiss', () => update({ result: null }), { class: 'quiet' })])));
}
