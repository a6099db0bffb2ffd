// The clock's controls, and the scrubber that takes the cluster back in time.

import { attempt } from './dialog.js';
import { h } from './dom.js';
import { SECOND, dayOf, span, timeOfDay } from './format.js';
import { clock, redraw, reload, setClock } from './live.js';
import { post } from './server.js';
import { button, iconButton, picker } from './widgets.js';

const SPEEDS = { paused: 'Paused', real: 'Real time', '10x': '10×', '60x': '60×', '600x': '600×', auto: 'Auto' };

/** Where the scrubber has been put. Its ends hold still until that is confirmed or cancelled. */
let scrub = /** @type {{from: number, to: number, at: number} | null} */ (null);
let moving = false;

const setSpeed = (speed) => attempt(post('/clock/speed', { speed }).then(setClock));

export const toggleClock = () => clock.speed === 'paused' ? attempt(post('/clock/resume').then(setClock)) : setSpeed('paused');

export const stepClock = () => move(() => post('/clock/step'));

/** Moving the clock may take a while, and meanwhile its buttons rest. @param {() => Promise<any>} work gives the clock's state */
async function move(work, success = '') {
  if (moving) return;
  moving = true;
  setScrub(null);
  await attempt(work().then(setClock), success);
  moving = false;
  reload();
}

const settle = () => post('/clock/settle').catch((refusal) => {
  throw refusal.status === 409 ? new Error('Not at rest after an hour. The timeline shows what keeps changing.') : refusal;
});

/** Pauses first, so that the present does not move while the distance from it is worked out. @param {number} time */
async function rewindTo(time) {
  const paused = await post('/clock/speed', { speed: 'paused' });
  const distance = Date.parse(paused.now) - Math.max(time, Date.parse(paused.earliest) + 1);
  return distance > 0 ? post('/clock/rewind', { duration: `${distance}ms` }) : paused;
}

/** Puts the scrubber at a time, for the user to confirm. @param {number} at */
export function offerRewind(at) {
  const { from, to } = scrub ?? { from: clock.earliest, to: clock.now };
  setScrub(at < to ? { from, to, at } : null);
}

function setScrub(value) {
  scrub = value;
  redraw();
}

function scrubber() {
  const { from, to, at } = scrub ?? { from: clock.earliest, to: clock.now, at: clock.now };
  // It counts whole seconds back from the present, so that its value is 0 until someone moves it.
  const reach = Math.floor((to - from) / SECOND);
  const back = Math.round((to - at) / SECOND);
  return h('div.scrubber',
    h('span', timeOfDay(from)),
    h('input', {
      type: 'range', min: -Math.max(reach, 1), max: 0, value: -back, disabled: reach === 0, style: `--at: ${reach ? 1 - back / reach : 1}`,
      'aria-label': 'Rewind', 'aria-valuetext': back ? `${span(to - at)} ago` : 'now', title: 'Drag to rewind',
      oninput: (event) => offerRewind(to + event.target.valueAsNumber * SECOND),
      onkeydown: (event) => event.key === 'Escape' && setScrub(null),
    }),
    h('span', scrub ? `−${span(to - at)}` : 'now'),
    scrub && h('div.offer',
      h('span', 'What followed will be forgotten.'),
      button(`Rewind to ${timeOfDay(at)}`, () => move(() => rewindTo(at), `Rewound to ${timeOfDay(at)}, and paused.`), { class: 'primary', drawing: 'rewind' }),
      button('Cancel', () => setScrub(null))));
}

export function clockBar() {
  if (!clock.now) return h('footer.clock');
  const paused = clock.speed === 'paused';
  const speeds = Object.entries({ ...SPEEDS, [clock.speed]: SPEEDS[clock.speed] ?? clock.speed });
  const busy = { 'aria-disabled': moving };
  const advance = (duration) => button(`+${duration}`, () => move(() => post('/clock/advance', { duration })), { ...busy, title: `Let ${duration} pass` });
  return h('footer.clock', { 'aria-label': 'Virtual clock' },
    iconButton(paused ? 'play' : 'pause', paused ? 'Resume (P)' : 'Pause (P)', toggleClock, { class: 'primary round' }),
    h('div.readout', h('time', timeOfDay(clock.now)), h('small', `${dayOf(clock.now)} · virtual UTC`)),
    picker('Speed', speeds, clock.speed, setSpeed),
    h('div.jumps',
      button('Next event', stepClock, { ...busy, drawing: 'step', title: 'Jump to the next change (.)' }),
      advance('10s'), advance('5m'),
      button('Settle', () => move(settle, 'Everything is at rest.'), { ...busy, title: 'Let time pass until all is at rest' })),
    scrubber());
}
