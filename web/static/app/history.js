// The History tab: the deployed revisions, each with a rollback button.

import { appRoute, post } from '../api.js';
import { choiceField, openForm, withPausedHint } from '../dialog.js';
import { h } from '../dom.js';
import { ago, formatTime, shortRevision } from '../format.js';
import { clock } from '../live.js';
import { banner, button, emptyState, table } from '../widgets.js';
import { initiator, isAutomated, isRunning, revisionsOf, sourcesOf } from './model.js';

/** @returns {import('./app.js').Tab} */
export function historyTab() {
  /** The first line of each commit's message, by SHA. The server has messages only for hosted and --repo repositories. */
  const subjects = new Map();
  return {
    label: 'History',
    load: (app) => Promise.all((app.status.history ?? []).flatMap((entry) => revisionsOf(entry).map(async (revision, i) => {
      if (subjects.has(revision)) return;
      subjects.set(revision, '');
      const message = await post('/commit', { repoURL: sourcesOf(entry)[i]?.repoURL, revision }).catch(() => '');
      subjects.set(revision, message.split('\n')[0]);
    }))),
    draw(app) {
      const entries = (app.status.history ?? []).toReversed();
      if (!entries.length) return h('section.card', emptyState('rewind', 'Nothing deployed yet', 'Each full sync that succeeds is listed here.'));
      return [
        isAutomated(app.spec) && entries.some((entry) => !isDeployed(app, entry)) &&
          banner('plain', 'Rollback is disabled while sync is automated.', 'The next automated sync would undo it. Revert the commit instead, or turn automated sync off with Edit.'),
        h('section.card.history', table(['ID', 'Revision', 'Deployed', 'Source', ''], entries.map((entry) => drawEntry(app, entry, subjects)))),
      ];
    },
  };
}

/**
 * Reports whether the cluster is known to run an entry. Only syncs that succeed are in the history, so the latest
 * entry may since have been partly replaced by a sync that failed.
 * @param {import('./model.js').App} app @param {Record<string, any>} entry an item of status.history
 */
const isDeployed = ({ status: { history, sync, operationState: last } }, entry) => entry === history.at(-1) &&
  [sync?.status === 'Synced' && sync, last?.phase === 'Succeeded' && !last.operation.sync?.dryRun && last.syncResult]
    .some((record) => record && String(revisionsOf(record)) === String(revisionsOf(entry)));

const drawEntry = (app, entry, subjects) => h('tr',
  h('td', entry.id),
  h('td', revisionsOf(entry).map((revision) => h('div', h('code', { title: revision }, shortRevision(revision)), ' ', subjects.get(revision)))),
  h('td', h('time', formatTime(entry.deployedAt)), h('small', `${ago(entry.deployedAt, clock.now)}, ${initiator(entry)}`)),
  h('td', sourcesOf(entry).map((source) => h('div', `${source.chart ?? source.path ?? '.'} @ ${source.targetRevision || 'HEAD'}`))),
  h('td.end', isDeployed(app, entry) ? h('span.count', 'latest') : button('Roll back', () => openRollbackForm(app, entry), {
    iconName: 'rewind', disabled: isAutomated(app.spec) || isRunning(app), title: isRunning(app) && 'Terminate the running operation first',
  })));

/** @param {import('./model.js').App} app @param {Record<string, any>} entry an item of status.history */
function openRollbackForm(app, entry) {
  openForm({
    title: `Roll back to ${revisionsOf(entry).map(shortRevision).join(', ')}`,
    submitLabel: 'Roll back',
    body: () => [
      h('p', 'A rollback changes the cluster but not git, so the application will be out of sync.'),
      choiceField('Prune', 'prune', 'Delete resources that are not in that revision.'),
    ],
    async submit({ prune }) {
      await post(`${appRoute(app)}/rollback`, { id: entry.id, prune: Boolean(prune) });
      return withPausedHint('Rollback requested.');
    },
  });
}
