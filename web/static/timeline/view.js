// The timeline of a running cluster.

import { post } from '../api.js';
import { h } from '../dom.js';
import { formatTime } from '../format.js';
import { clock, redraw } from '../live.js';
import { proposeRewind } from '../rewind.js';
import { button } from '../widgets.js';
import { withTimestamps } from './model.js';
import { createTimeline } from './timeline.js';

const MAX_CHANGES = 20000;

/**
 * Fetches the new changes and appends them to the known ones. The last known change is fetched
 * again. If it differs, the clock has been rewound, and the whole journal is fetched again.
 * @param {import('./model.js').Change[]} known
 */
async function fetchChanges(known) {
  const last = known.at(-1);
  const fetched = withTimestamps(await post('/history/timeline', { after: last && last.sequence - 1, last: MAX_CHANGES }));
  if (!last) return fetched;
  const [first] = fetched;
  const continues = first?.sequence === last.sequence && first.time === last.time && first.text === last.text;
  return continues ? [...known, ...fetched.slice(1)].slice(-MAX_CHANGES) : fetchChanges([]);
}

export function liveTimeline() {
  let journal = [];
  let changes = [];
  const draw = createTimeline(redraw, ({ at }) =>
    at > clock.earliest && button('Rewind', () => proposeRewind(at - 1), { iconName: 'rewind', title: 'Rewind to just before this change' }));
  return {
    /** @param {(journal: import('./model.js').Change[]) => import('./model.js').Change[]} [select] picks the changes to show */
    async load(select = (all) => all) {
      journal = await fetchChanges(journal);
      changes = select(journal);
    },
    draw: () => [
      draw(changes, clock.now),
      journal.length === MAX_CHANGES && h('p.faint', `Changes before ${formatTime(journal[0].at)} are left out here. gitopsim timeline lists more.`),
    ],
  };
}

/** @returns {import('../live.js').View} */
export function timelineView() {
  const timeline = liveTimeline();
  return {
    title: 'Timeline',
    load: () => timeline.load(),
    draw: () => [
      h('header.heading', h('div', h('h1', 'Timeline'), h('p', 'Who changed what, in virtual time.'))),
      h('div.tab', timeline.draw()),
    ],
  };
}
