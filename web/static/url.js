// The URL holds the current view and its filters, so that a link or a reload shows the same page.

import { redraw } from './live.js';

/** Returns a query parameter, or '' if it is not set. @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? '';

/** Sets a query parameter. An empty value removes the parameter. @param {string} name @param {string} value */
export function setParam(name, value) {
  const url = new URL(location.href);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, '', url);
  redraw();
}

/** Shows another view without reloading the page. @param {string} url */
export function navigate(url) {
  history.pushState(null, '', url);
  dispatchEvent(new PopStateEvent('popstate'));
  scrollTo(0, 0);
}

/** Reports whether an object is a Kustomization or a HelmRelease. @param {{group?: string, kind?: string}} ref */
export const isFluxApp = ({ group, kind }) => ['kustomize.toolkit.fluxcd.io/Kustomization', 'helm.toolkit.fluxcd.io/HelmRelease'].includes(`${group}/${kind}`);

/** @param {{kind: string, namespace: string, name: string}} app */
export const fluxURL = ({ kind, namespace, name }) => ['/flux', ...[kind.toLowerCase(), namespace, name].map(encodeURIComponent)].join('/');

/** Returns the address of an app's page. Without a kind, the app is an Application. @param {{group?: string, kind?: string, namespace: string, name: string}} app */
export const appURL = (app) => isFluxApp(app) ? fluxURL(app) :
  ['/applications', ...(app.namespace === 'argocd' ? [] : [app.namespace]), encodeURIComponent(app.name)].join('/');

/** Returns the address of a file in the editor. @param {{repository?: string, branch?: string, path?: string}} file */
export function editorURL({ repository, branch, path }) {
  const query = Object.entries({ repository, branch: branch === 'HEAD' ? '' : branch, path }).filter(([, value]) => value);
  return `/repositories?${new URLSearchParams(query)}`;
}
