// The Events tab: Kubernetes Events about an Application and its resources.

import { post } from '../api.js';
import { h } from '../dom.js';
import { ago, formatTime } from '../format.js';
import { icon } from '../icons.js';
import { clock } from '../live.js';
import { emptyState } from '../widgets.js';
import { flatten } from './model.js';

/** @returns {import('./app.js').Tab} */
export function eventsTab() {
  let events;
  return {
    label: 'Events',
    async load(app) {
      const objects = flatten(app.report.tree).map((node) => node.ref);
      const lists = await Promise.all([
        objects.length ? post('/objects/events', { cluster: app.cluster, objects }) : [],
        post('/objects/events', { objects: [app.ref] }),
      ]);
      events = lists.flat().sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
    },
    draw: () => events ? h('section.card', eventList(events, true)) : h('p.loading', 'Loading…'),
  };
}

/** @param {any[]} events the response of /api/objects/events @param {boolean} showObject whether to name each event's object */
export function eventList(events, showObject) {
  if (!events.length) return emptyState('info', 'No events', 'Events are kept for an hour of virtual time.');
  return h('ul.events', events.map((event) => h('li',
    h('span.badge', { class: event.type === 'Warning' ? 'warn' : 'plain', role: 'img', 'aria-label': event.type }, icon(event.type === 'Warning' ? 'warning' : 'info')),
    h('div',
      h('b', event.reason), event.count > 1 && h('span.count', `×${event.count}`),
      showObject && h('span.faint', ` ${event.object.kind} ${event.object.name}`),
      h('p', event.message)),
    h('time.faint', { title: formatTime(event.time) }, ago(event.time, clock.now)))));
}
