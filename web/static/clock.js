// The bar at the bottom of the page: the virtual clock's controls, and the slider that rewinds the cluster.

import { post } from './api.js';
import { toastResult } from './dialog.js';
import { h } from './dom.js';
import { SECOND, dayOf, formatDuration, timeOfDay } from './format.js';
import { clock, redraw, reload, setClock } from './live.js';
import { button, dropdown, iconButton } from './widgets.js';

const SPEEDS = { paused: 'Paused', real: 'Real time', '10x': '10×', '60x': '60×', '600x': '600×', auto: 'Auto' };

/** The rewind that the user has chosen but not yet confirmed. While there is one, the slider's range does not follow the clock. */
let pendingRewind = /** @type {{from: number, to: number, at: number} | null} */ (null);
let moving = false;

/** @param {string} speed */
const setSpeed = (speed) => toastResult(post('/clock/speed', { speed }).then(setClock));

export const toggleClock = () => clock.speed === 'paused' ? toastResult(post('/clock/resume').then(setClock)) : setSpeed('paused');

export const stepClock = () => move(() => post('/clock/step'));

/**
 * Sends a request that moves the clock. It may take a while, so the clock's buttons are disabled until it returns.
 * @param {() => Promise<import('./live.js').ClockState>} request
 * @param {string} [success] the message to show if it succeeds
 */
async function move(request, success = '') {
  if (moving) return;
  moving = true;
  setPendingRewind(null);
  await toastResult(request().then(setClock), success);
  moving = false;
  reload();
}

const settle = () => post('/clock/settle').catch((error) => {
  throw error.status === 409 ? new Error('The cluster did not settle within a virtual hour. The timeline shows what keeps changing.') : error;
});

/**
 * The server rewinds by a duration, so the clock is paused before that duration is computed.
 * @param {number} time
 */
async function rewindTo(time) {
  const paused = await post('/clock/speed', { speed: 'paused' });
  const distance = Date.parse(paused.now) - Math.max(time, Date.parse(paused.earliest) + 1);
  return distance > 0 ? post('/clock/rewind', { duration: `${distance}ms` }) : paused;
}

/** Moves the slider to a time, and asks the user to confirm the rewind. @param {number} at */
export function proposeRewind(at) {
  const { from, to } = pendingRewind ?? { from: clock.earliest, to: clock.now };
  setPendingRewind(at < to ? { from, to, at } : null);
}

function setPendingRewind(value) {
  pendingRewind = value;
  redraw();
}

function rewindSlider() {
  const { from, to, at } = pendingRewind ?? { from: clock.earliest, to: clock.now, at: clock.now };
  // The slider's value is whole seconds before the present, so it stays 0 until the user moves it.
  const rangeSeconds = Math.floor((to - from) / SECOND);
  const secondsBack = Math.round((to - at) / SECOND);
  return h('div.scrubber',
    h('span', timeOfDay(from)),
    h('input', {
      type: 'range', min: -Math.max(rangeSeconds, 1), max: 0, value: -secondsBack, disabled: rangeSeconds === 0, style: `--at: ${rangeSeconds ? 1 - secondsBack / rangeSeconds : 1}`,
      'aria-label': 'Rewind', 'aria-valuetext': secondsBack ? `${formatDuration(to - at)} ago` : 'now', title: 'Drag to rewind',
      oninput: (event) => proposeRewind(to + event.target.valueAsNumber * SECOND),
      onkeydown: (event) => event.key === 'Escape' && setPendingRewind(null),
    }),
    h('span', pendingRewind ? `−${formatDuration(to - at)}` : 'now'),
    pendingRewind && h('div.offer',
      h('span', 'Everything after that time will be discarded.'),
      button(`Rewind to ${timeOfDay(at)}`, () => move(() => rewindTo(at), `Rewound to ${timeOfDay(at)}, and paused.`), { class: 'primary', iconName: 'rewind' }),
      button('Cancel', () => setPendingRewind(null))));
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
    dropdown('Speed', speeds, clock.speed, setSpeed),
    h('div.jumps',
      button('Next event', stepClock, { ...busy, iconName: 'step', title: 'Jump to the next change (.)' }),
      advance('10s'), advance('5m'),
      button('Settle', () => move(settle, 'The cluster has settled.'), { ...busy, title: 'Advance the clock until nothing more changes' })),
    rewindSlider());
}
