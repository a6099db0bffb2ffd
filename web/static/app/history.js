// The revisions that have been deployed, and the way back to each.

import { choiceField, openForm } from '../dialog.js';
import { h } from '../dom.js';
import { ago, dayOf, shortRevision, timeOfDay } from '../format.js';
import { clock } from '../live.js';
import { appRoute, post } from '../server.js';
import { banner, button, emptyState, table } from '../widgets.js';
import { requested } from './actions.js';
import { initiator, isAutomated, revisionsOf, sourcesOf } from './model.js';

/** @type {import('./app.js').Tab} */
export const historyTab = {
  label: 'History',
  draw(app) {
    const entries = (app.status.history ?? []).toReversed();
    if (!entries.length) return h('section.card', emptyState('rewind', 'Nothing deployed yet', 'Each full sync that succeeds is listed here.'));
    const automated = isAutomated(app.spec);
    return [
      automated && entries.length > 1 && banner('plain', 'Rolling back is off while sync is automated.', 'It would be undone at once. Revert the commit instead.'),
      h('section.card.scrolls', table(['ID', 'Revision', 'Deployed', 'Source', ''], entries.map((entry, i) => h('tr',
        h('td', entry.id),
        h('td', revisionsOf(entry).map((revision) => h('code', { title: revision }, shortRevision(revision)))),
        h('td', `${ago(entry.deployedAt, clock.now)}, ${initiator(entry)}`, h('small', `${dayOf(entry.deployedAt)} ${timeOfDay(entry.deployedAt)}`)),
        h('td', sourcesOf(entry).map((source) => h('div', `${source.chart ?? source.path ?? '.'} @ ${source.targetRevision || 'HEAD'}`))),
        h('td.end', i ? button('Roll back', () => openRollback(app, entry), { drawing: 'rewind', disabled: automated }) : h('span.count', 'latest')))))),
    ];
  },
};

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
