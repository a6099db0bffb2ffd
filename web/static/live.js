// Reloads and redraws the current view whenever the cluster changes.

import { get } from './api.js';
import { setHistoryPeriod } from './format.js';

/**
 * @typedef {object} View
 * @property {string} title
 * @property {() => Promise<void>} load fetches the view's data; it is called again after every change
 * @property {() => any} draw returns the view's virtual nodes; it is called only after load has succeeded
 * @property {() => void} [escape] handles the Escape key
 */

/** @typedef {{now: string, earliest: string, speed: string}} ClockState the response of the /api/clock routes */

const RECONNECT_MS = 2000;

/** The virtual clock as the server last reported it. Times are in milliseconds, and `earliest` is how far a rewind can go. */
export const clock = { now: 0, earliest: 0, speed: 'paused' };

/**
 * The current view, and the state of its data.
 * @type {{view?: View, loaded: boolean, failure?: import('./api.js').APIError, offline: boolean}}
 */
export const page = { loaded: false, offline: false };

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

/** Loads the view's data again. Calls that arrive during a load are merged into one further load. */
export async function reload() {
  stale = true;
  if (loading) return;
  loading = true;
  while (stale) {
    stale = false;
    const { view } = page;
    const failure = await view.load().then(() => undefined, (error) => error);
    if (view === page.view) Object.assign(page, { failure, loaded: page.loaded || !failure });
    redraw();
  }
  loading = false;
}

/** @param {View} view */
export function show(view) {
  Object.assign(page, { view, loaded: false, failure: undefined });
  document.title = `${view.title} · gitopsim`;
  redraw();
  reload();
}

/** @param {ClockState} state */
export function setClock(state) {
  Object.assign(clock, { now: Date.parse(state.now), earliest: Date.parse(state.earliest), speed: state.speed });
  setHistoryPeriod(clock.earliest, clock.now);
  redraw();
}

/**
 * Subscribes to the server's event stream.
 * @param {object} handlers
 * @param {() => void} handlers.onPaint renders the whole page
 * @param {() => void} handlers.onConnect is called whenever the stream opens, which may be to a restarted cluster
 * @param {() => void} handlers.onChange is called when the cluster has changed
 */
export function startLiveUpdates({ onPaint, onConnect, onChange }) {
  paint = onPaint;
  let stream;
  let lastPosition;
  const connect = () => {
    stream?.close();
    // A browser allows only six connections to a server, so a hidden tab does not keep one open.
    if (document.hidden) return;
    stream = new EventSource('/api/stream');
    stream.onopen = onConnect;
    stream.onmessage = (event) => {
      const update = JSON.parse(event.data);
      const position = `${update.revision} ${update.sequence}`;
      if (position !== lastPosition || page.offline) {
        reload();
        onChange();
      }
      lastPosition = position;
      page.offline = false;
      setClock(update);
    };
    stream.onerror = () => {
      stream.close();
      page.offline = true;
      redraw();
      // EventSource does not report a status code. If the cause is a 401, reloading shows the sign-in page.
      get('/clock').catch((error) => error.status === 401 && location.reload());
      setTimeout(connect, RECONNECT_MS);
    };
  };
  document.addEventListener('visibilitychange', connect);
  connect();
}
