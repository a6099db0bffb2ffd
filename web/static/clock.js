// The bar at the bottom of the page: the virtual clock and its controls.

import { post } from './api.js';
import { toastResult } from './dialog.js';
import { h } from './dom.js';
import { dayOf, timeOfDay } from './format.js';
import { clock, redraw, reload, setClock } from './live.js';
import { rewindSlider } from './rewind.js';
import { button, dropdown, iconButton } from './widgets.js';

const SPEEDS = { paused: 'Paused', real: 'Real time', '10x': '10×', '60x': '60×', '600x': '600×', auto: 'Auto' };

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
  redraw();
  await toastResult(request().then(setClock), success);
  moving = false;
  reload();
}

const settle = () => post('/clock/settle').catch((error) => {
  throw error.status === 409 ? new Error('The cluster did not settle within a virtual hour. The timeline shows what keeps changing.') : error;
});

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
      button(h('span.wide-only', 'Next event'), stepClock, { ...busy, 'aria-label': 'Next event', iconName: 'step', title: 'Jump to the next change (.)' }),
      advance('10s'), advance('5m'),
      button('Settle', () => move(settle, 'The cluster has settled.'), { ...busy, title: 'Advance the clock until nothing more changes' })),
    rewindSlider());
}
