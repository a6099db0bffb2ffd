// Keeps the view that is shown in step with the cluster.

import { get } from './server.js';

/**
 * @typedef {object} View
 * @property {string} title
 * @property {() => Promise<void>} load fetches what it shows; it is called again after every change
 * @property {() => any} draw describes it, once it has been loaded
 * @property {() => void} [escape] is what the Escape key does
 */

const RECONNECT_AFTER = 2000;

/** The virtual clock, in milliseconds, as last heard of. */
export const clock = { now: 0, earliest: 0, speed: 'paused' };

/** @type {{view?: View, loaded: boolean, failure?: import('./server.js').Refusal, offline: boolean}} */
export const shown = { loaded: false, offline: false };

let paint = () => {};
let painting = false;
let loading = false;
let stale = false;

/** Paints the page at the next frame. */
export function redraw() {
  if (painting) return;
  painting = true;
  requestAnimationFrame(() => {
    painting = false;
    paint();
  });
}

/** Loads the view again. However many changes arrive meanwhile, one more load follows. */
export async function reload() {
  stale = true;
  if (loading) return;
  loading = true;
  while (stale) {
    stale = false;
    const { view } = shown;
    const failure = await view.load().then(() => undefined, (error) => error);
    if (view === shown.view) Object.assign(shown, { failure, loaded: shown.loaded || !failure });
    redraw();
  }
  loading = false;
}

/** @param {View} view */
export function show(view) {
  Object.assign(shown, { view, loaded: false, failure: undefined });
  document.title = `${view.title} · gitopsim`;
  redraw();
  reload();
}

/** @param {{now: string, earliest: string, speed: string}} state */
export function setClock(state) {
  Object.assign(clock, { now: Date.parse(state.now), earliest: Date.parse(state.earliest), speed: state.speed });
  redraw();
}

/** Starts listening for changes. @param {() => void} painter */
export function goLive(painter) {
  paint = painter;
  let stream;
  let heard;
  const connect = () => {
    stream?.close();
    // A browser has only six connections to a server, so a hidden tab gives its own up.
    if (document.hidden) return;
    stream = new EventSource('/api/stream');
    stream.onmessage = (event) => {
      const pulse = JSON.parse(event.data);
      const position = `${pulse.revision} ${pulse.sequence}`;
      if (position !== heard || shown.offline) reload();
      heard = position;
      shown.offline = false;
      setClock(pulse);
    };
    stream.onerror = () => {
      stream.close();
      shown.offline = true;
      redraw();
      // A stream does not say why it failed. If the sign-in has lapsed, the server's own page does.
      get('/clock').catch((refusal) => refusal.status === 401 && location.reload());
      setTimeout(connect, RECONNECT_AFTER);
    };
  };
  document.addEventListener('visibilitychange', connect);
  connect();
}
