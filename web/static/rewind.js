// The slider that rewinds the cluster, and the offer that says what a rewind would discard.

import { post } from './api.js';
import { toast } from './dialog.js';
import { h } from './dom.js';
import { SECOND, exactDuration, exactTime, formatTime, plural } from './format.js';
import { clock, redraw, reload, setClock } from './live.js';
import { changeLine } from './timeline/list.js';
import { roleOf } from './timeline/model.js';
import { button } from './widgets.js';

/** @typedef {import('./timeline/model.js').Change} Change */

const INPUTS_SHOWN = 5;

/**
 * The rewind that the user has chosen but not yet confirmed. While there is one, the slider's range, `from` to `to`,
 * does not follow the clock.
 * @type {?{from: number, to: number, at: number, busy?: boolean}}
 */
let offer = null;

/** The journal from the time `after` on. @type {?{after: number, changes: Change[]}} */
let laterJournal = null;
let fetching = false;
let requested = false;

/** Moves the slider to a time, and asks the user to confirm the rewind. @param {number} at */
export function proposeRewind(at) {
  const { from, to } = offer && at < offer.to ? offer : { from: clock.earliest, to: clock.now };
  setOffer({ from, to, at });
  if (!laterJournal || at < laterJournal.after) loadDiscardedChanges();
}

function setOffer(value) {
  offer = value;
  if (!offer) laterJournal = null;
  redraw();
}

/** Fetches the changes that the offered rewind would discard. Calls that arrive during a fetch are merged into one more. */
export async function loadDiscardedChanges() {
  requested = true;
  if (fetching) return;
  fetching = true;
  while (offer && requested) {
    requested = false;
    const after = offer.at;
    const changes = await post('/history/timeline', { since: new Date(after).toISOString() }).catch(() => null);
    laterJournal = offer && changes && { after, changes };
    redraw();
  }
  fetching = false;
}

/**
 * Reports whether a change was made after a time. A rewind keeps what happened at exactly its time, and a change's
 * time can be more precise than a millisecond.
 * @param {Change} change @param {number} at
 */
const isAfter = ({ time }, at) => Date.parse(time) > at || (Date.parse(time) === at && at > clock.earliest && /\.\d{4,}/.test(time));

/** Reports whether a change came from outside the cluster: from a person, a person's tool or git. @param {Change} change */
const isInput = ({ actor, verb, cause }) => !cause && verb !== 'reported' && (actor === 'argocd-server' || ['person', 'git'].includes(roleOf(actor)));

/** @param {number} at */
function discardedChanges(at) {
  if (!laterJournal || at < laterJournal.after) return h('p', 'Everything after that time will be discarded.');
  const changes = laterJournal.changes.filter((change) => isAfter(change, at));
  const inputs = changes.filter(isInput);
  if (!inputs.length) return h('p', changes.length ? `This discards ${plural(changes.length, 'change')} by controllers.` : 'Nothing has changed since then.');
  return [
    h('p', `This discards ${plural(changes.length, 'change')}, including ${inputs.length.toLocaleString('en')} made by hand or in git:`),
    h('ol.causes', inputs.slice(0, INPUTS_SHOWN).map((change) => h('li', changeLine(change))),
      inputs.length > INPUTS_SHOWN && h('li', `and ${inputs.length - INPUTS_SHOWN} more`)),
  ];
}

async function confirmRewind() {
  const { at } = offer;
  setOffer({ ...offer, busy: true });
  try {
    const result = await post('/clock/rewind-to', { time: new Date(at).toISOString() });
    setClock(result);
    toast(`Rewound to ${formatTime(result.now)}, which is ${exactDuration(Date.parse(result.from) - Date.parse(result.now))} back, and paused.`);
  } catch (error) {
    toast(error.message, true);
  }
  setOffer(null);
  reload();
}

function drawOffer({ at, busy }) {
  const distance = clock.now - at;
  const cancel = button(distance > 0 ? 'Cancel' : 'Close', () => setOffer(null));
  if (distance <= 0) return h('div.offer', h('p', `The clock has already gone back to ${formatTime(clock.now)}.`), h('footer', cancel));
  return h('div.offer',
    h('h2', `Go back ${exactDuration(distance)}?`),
    discardedChanges(at),
    h('small', 'To undo the rewind, run gitopsim snapshot restore before-rewind.'),
    h('footer', cancel,
      button(`Rewind to ${distance < SECOND ? exactTime(at) : formatTime(at)}`, confirmRewind, { class: 'primary', iconName: 'rewind', disabled: busy })));
}

export function rewindSlider() {
  const { from, to, at } = offer ?? { from: clock.earliest, to: clock.now, at: clock.now };
  // The slider's value is whole seconds before `to`, so it stays 0 until the user moves it.
  const rangeSeconds = Math.floor((to - from) / SECOND);
  const secondsBack = Math.ceil((to - at) / SECOND);
  const distance = at < clock.now && exactDuration(clock.now - at);
  return h('div.scrubber',
    h('span', formatTime(from)),
    h('input', {
      type: 'range', min: -Math.max(rangeSeconds, 1), max: 0, value: -secondsBack, disabled: rangeSeconds === 0, style: `--at: ${rangeSeconds ? 1 - secondsBack / rangeSeconds : 1}`,
      'aria-label': 'Rewind', 'aria-valuetext': distance ? `${distance} ago` : 'now', title: 'Drag to rewind',
      oninput: ({ target }) => target.valueAsNumber ? proposeRewind(to + target.valueAsNumber * SECOND) : setOffer(null),
      onkeydown: (event) => event.key === 'Escape' && setOffer(null),
    }),
    h('span', distance ? `−${distance}` : 'now'),
    offer && drawOffer(offer));
}
