// The buttons at the top of an Application's page, and the forms for syncing and deleting it.

import { appRoute, get, post } from '../api.js';
import { openEditApp } from '../appform.js';
import { choiceField, openForm, toastResult, withPausedHint } from '../dialog.js';
import { h } from '../dom.js';
import { plural } from '../format.js';
import { reload } from '../live.js';
import { navigate } from '../url.js';
import { button, iconButton } from '../widgets.js';
import { openDisruptForm, workloadsOf } from './disrupt.js';
import { DRY_RUN_LIMITS, isRunning, outOfSyncResources } from './model.js';

/** @param {import('./model.js').App} app */
export function actions(app) {
  const refresh = (hard) => toastResult(post(`${appRoute(app)}/refresh`, { hard }), withPausedHint('Refresh requested.'));
  const terminating = app.status.operationState?.phase === 'Terminating';
  const noWorkloads = workloadsOf(app).length === 0;
  return h('div.actions',
    isRunning(app)
      ? button(terminating ? 'Terminating…' : 'Terminate', () => terminate(app), { iconName: 'stop', key: 'terminate', id: 'terminate', disabled: terminating })
      : button('Sync', () => openSyncForm(app), { class: 'primary', iconName: 'sync', id: 'sync' }),
    button('Refresh', (event) => refresh(event.shiftKey), { iconName: 'refresh', title: 'Compare with git now. Shift-click for a hard refresh.' }),
    button('Edit', () => openEditApp(app), { iconName: 'edit', id: 'edit', title: 'Change the source, the destination or the sync policy' }),
    button('Cause trouble', () => openDisruptForm(app), { iconName: 'bolt', id: 'trouble', disabled: noWorkloads, title: noWorkloads && 'This needs a running workload' }),
    iconButton('trash', 'Delete the application', () => openDeleteForm(app)));
}

/** An operation that has ended by the time the request arrives is no failure. @param {import('./model.js').App} app */
async function terminate(app) {
  const request = post(`${appRoute(app)}/terminate`).catch(async (error) => {
    if ((await get(appRoute(app))).application.operation) throw error;
  });
  await toastResult(request, withPausedHint('Terminating the operation.'));
  reload();
}

/** @param {import('./model.js').App} app */
function openSyncForm(app) {
  const prunable = app.report.resources.filter((resource) => resource.requiresPruning).length;
  openForm({
    title: `Sync ${app.name}`,
    submitLabel: 'Sync',
    body: () => [
      h('p', `Apply what is in git. Out of sync now: ${plural(outOfSyncResources(app).length, 'resource')}.`),
      choiceField('Prune', 'prune', `Delete what is no longer in git: ${plural(prunable, 'resource')}.`),
      choiceField('Force', 'force', 'Delete and recreate resources that cannot be updated in place.'),
      choiceField('Dry run', 'dryRun', `Change nothing. ${DRY_RUN_LIMITS}`),
    ],
    async submit({ prune, force, dryRun }) {
      await post(`${appRoute(app)}/sync`, { prune: Boolean(prune), force: Boolean(force), dryRun: Boolean(dryRun) });
      return withPausedHint(dryRun ? 'Dry run requested.' : 'Sync requested.');
    },
  });
}

/** @param {import('./model.js').App} app */
function openDeleteForm(app) {
  const option = (value, label, help, checked) => choiceField(label, 'propagation', help, { type: 'radio', value, checked });
  openForm({
    title: `Delete ${app.name}?`,
    submitLabel: 'Delete',
    dangerous: true,
    body: () => [
      option('foreground', 'Foreground', 'Delete its resources, and wait until they and their dependents are gone.', true),
      option('background', 'Background', 'Delete its resources without waiting for their dependents.'),
      option('', 'Non-cascading', 'Keep its resources running, unmanaged.'),
    ],
    async submit({ propagation }) {
      await post(`${appRoute(app)}/delete`, propagation ? { cascade: true, propagation } : { cascade: false });
      navigate('/');
      return withPausedHint(`Deleting ${app.name}.`);
    },
  });
}
