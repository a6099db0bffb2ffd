// What can be asked of Argo CD about an Application.

import { go } from '../address.js';
import { attempt, choiceField, openForm } from '../dialog.js';
import { h } from '../dom.js';
import { plural } from '../format.js';
import { clock } from '../live.js';
import { appRoute, post } from '../server.js';
import { button, iconButton } from '../widgets.js';
import { isRunning, unsynced } from './model.js';
import { openTrouble, workloadsOf } from './trouble.js';

/** Adds to word of a request that, on a paused clock, nothing will come of it yet. @param {string} text */
export const requested = (text) => clock.speed === 'paused' ? `${text} The clock is paused: resume or step it to see what follows.` : text;

/** @param {import('./model.js').App} app */
export function actions(app) {
  const refresh = (hard) => attempt(post(`${appRoute(app)}/refresh`, { hard }), requested('Refresh requested.'));
  const terminate = () => attempt(post(`${appRoute(app)}/terminate`), requested('Terminating the operation.'));
  const idle = workloadsOf(app).length === 0;
  return h('div.actions',
    isRunning(app)
      ? button('Terminate', terminate, { drawing: 'stop', key: 'terminate' })
      : button('Sync', () => openSync(app), { class: 'primary', drawing: 'sync', id: 'sync' }),
    button('Refresh', (event) => refresh(event.shiftKey), { drawing: 'refresh', title: 'Compare with git now. With Shift, render afresh too.' }),
    button('Cause trouble', () => openTrouble(app), { drawing: 'bolt', id: 'trouble', disabled: idle, title: idle && 'This needs a running workload' }),
    iconButton('trash', 'Delete the application', () => openDelete(app)));
}

function openSync(app) {
  const extra = app.report.resources.filter((resource) => resource.requiresPruning).length;
  openForm({
    title: `Sync ${app.name}`,
    verb: 'Sync',
    body: () => [
      h('p', `Apply what is in git. Out of sync now: ${plural(unsynced(app).length, 'resource')}.`),
      choiceField('Prune', 'prune', `Delete what is no longer in git: ${plural(extra, 'resource')}.`),
      choiceField('Force', 'force', 'Delete and recreate what cannot be changed in place.'),
      choiceField('Dry run', 'dryRun', 'Check everything, and change nothing.'),
    ],
    async submit({ prune, force, dryRun }) {
      await post(`${appRoute(app)}/sync`, { prune: Boolean(prune), force: Boolean(force), dryRun: Boolean(dryRun) });
      return requested(dryRun ? 'Dry run requested.' : 'Sync requested.');
    },
  });
}

function openDelete(app) {
  const way = (value, label, help, checked) => choiceField(label, 'way', help, { type: 'radio', value, checked });
  openForm({
    title: `Delete ${app.name}?`,
    verb: 'Delete',
    dangerous: true,
    body: () => [
      way('foreground', 'With its resources', 'The application goes once they, and all that they own, have gone.', true),
      way('background', 'With its resources, in the background', 'It does not wait for what they own.'),
      way('', 'Leave its resources', 'They go on running, and nothing manages them.'),
    ],
    async submit({ way: propagation }) {
      await post(`${appRoute(app)}/delete`, propagation ? { cascade: true, propagation } : { cascade: false });
      go('/');
      return requested(`Deleting ${app.name}.`);
    },
  });
}
