// The timeline of a running cluster.

import { offerRewind } from '../clock.js';
import { h } from '../dom.js';
import { timeOfDay } from '../format.js';
import { clock, redraw } from '../live.js';
import { post } from '../server.js';
import { button } from '../widgets.js';
import { dated } from './model.js';
import { createTimeline } from './timeline.js';

const KEPT = 20000;

/**
 * Adds what is new to the changes that are known. It asks for the last of them
 * again: if that is not as it was, the clock has been rewound, and it starts afresh.
 * @param {import('./model.js').Change[]} known
 */
async function catchUp(known) {
  const last = known.at(-1);
  const news = dated(await post('/history/timeline', { after: last && last.sequence - 1, last: KEPT }));
  if (!last) return news;
  const [first] = news;
  const continues = first?.sequence === last.sequence && first.time === last.time && first.text === last.text;
  return continues ? [...known, ...news.slice(1)].slice(-KEPT) : catchUp([]);
}

export function liveTimeline() {
  let journal = [];
  let changes = [];
  const draw = createTimeline(redraw, ({ at }) =>
    at > clock.earliest && button('Rewind', () => offerRewind(at - 1), { drawing: 'rewind', title: 'Go back to just before this' }));
  return {
    /** @param {(change: import('./model.js').Change) => boolean} [wanted] */
    async load(wanted = () => true) {
      journal = await catchUp(journal);
      changes = journal.filter(wanted);
    },
    draw: () => [
      draw(changes, clock.now),
      journal.length === KEPT && h('p.faint', `Changes before ${timeOfDay(journal[0].at)} are left out here. gitopsim timeline lists more.`),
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
