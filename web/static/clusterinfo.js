// The projects, clusters and repositories that an Application can refer to.

/**
 * The response of GET /api/setting.
 * @typedef {object} ClusterInfo
 * @property {?string[]} projects
 * @property {Record<string, string>} servers the server URL of each cluster, by cluster name
 * @property {?string[]} repositories the names of the hosted repositories
 * @property {?string[]} notices what the simulator has assumed or does not model
 * @property {import('./lab.js').Lab} [lab]
 */

/**
 * Returns the name of a destination's cluster. If no cluster has the destination's server URL,
 * it returns the destination's own name or URL.
 * @param {ClusterInfo} info
 * @param {{server?: string, name?: string}} destination
 * @returns {string | undefined}
 */
export const clusterName = (info, { server, name }) =>
  Object.keys(info.servers).find((known) => info.servers[known] === server) ?? name ?? server;

/**
 * Returns the name of the hosted repository at a URL, or undefined if that repository is not hosted.
 * @param {ClusterInfo} info
 * @param {string} url
 * @returns {string | undefined}
 */
export function hostedRepository(info, url) {
  const address = url.trim().toLowerCase();
  const [, host, path] = address.match(/^\w+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/(.*)$/) ?? address.match(/^(?:[^/]*@)?([^/:]+)[:/]\/?(.*)$/) ?? [];
  const name = `${host}/${path}`.replace(/^(127\.0\.0\.1|localhost)\/git\//, '').replace(/(\.git)?\/*$/, '');
  return info.repositories?.find((hosted) => hosted === name);
}
