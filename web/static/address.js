// The address holds what is being looked at, so that a link or a reload shows the same.

import { redraw } from './live.js';

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? '';

/** Changes a parameter, or with an empty value removes it. @param {string} name @param {string} value */
export function setParam(name, value) {
  const url = new URL(location.href);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, '', url);
  redraw();
}

/** @param {string} address */
export function go(address) {
  history.pushState(null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
  scrollTo(0, 0);
}

/** @param {{namespace: string, name: string}} app */
export const appAddress = (app) =>
  ['/applications', ...(app.namespace === 'argocd' ? [] : [app.namespace]), encodeURIComponent(app.name)].join('/');
