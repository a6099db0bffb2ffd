// The revisions that have been deployed, and the way back to each.

import { choiceField, openForm } from '../dialog.js';
import { h } from '../dom.js';
import { ago, dayOf, shortRevision, timeOfDay } from '../format.js';
import { clock } from '../live.js';
import { appRoute, post } from '../server.js';
import { banner, button, emptyState, table } from '../widgets.js';
import { requested } from './actions.js';
import { initiator, isAutomated, revisionsOf, sourcesOf } from './model.js';

/** @returns {import('./app.js').Tab} */
export function historyTab() {
  /** The first line of each commit's message, by SHA. Only hosted and local repositories give one. */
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
        isAutomated(app.spec) && entries.length > 1 &&
          banner('plain', 'Rolling back is off while sync is automated.', 'It would be undone at once. Revert the commit instead.'),
        h('section.card.history', table(['ID', 'Revision', 'Deployed', 'Source', ''], entries.map((entry) => drawEntry(app, entry, subjects)))),
      ];
    },
  };
}

const drawEntry = (app, entry, subjects) => h('tr',
  h('td', entry.id),
  h('td', revisionsOf(entry).map((revision) => h('div', h('code', { title: revision }, shortRevision(revision)), ' ', subjects.get(revision)))),
  h('td', h('time', { title: `${dayOf(entry.deployedAt)} ${timeOfDay(entry.deployedAt)}` }, ago(entry.deployedAt, clock.now)), h('small', initiator(entry))),
  h('td', sourcesOf(entry).map((source) => h('div', `${source.chart ?? source.path ?? '.'} @ ${source.targetRevision || 'HEAD'}`))),
  h('td.end', entry === app.status.history.at(-1) ? h('span.count', 'latest')
    : button('Roll back', () => openRollback(app, entry), { drawing: 'rewind', disabled: isAutomated(app.spec) })));

function openRollback(app, entry) {
  openForm({
    title: `Roll back to ${revisionsOf(entry).map(shortRevision).join(', ')}`,
    verb: 'Roll back',
    body: () => [
      h('p', 'The cluster goes back, and git does not, so the application will be out of sync.'),
      choiceField('Prune', 'prune', 'Delete what that revision did not have.'),
    ],
    async submit({ prune }) {
      await post(`${appRoute(app)}/rollback`, { id: entry.id, prune: Boolean(prune) });
      return requested('Rollback requested.');
    },
  });
}
