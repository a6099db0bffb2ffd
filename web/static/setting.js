// What Applications may refer to.

/** @typedef {{projects: ?string[], servers: Record<string, string>, repositories: ?string[], notices: ?string[]}} Setting */

/**
 * The name of a destination's cluster or, if there is no such cluster, what it says.
 * @param {Setting} setting
 * @param {{server?: string, name?: string}} destination
 */
export const clusterOf = (setting, { server, name }) =>
  Object.keys(setting.servers).find((known) => setting.servers[known] === server) ?? name ?? server;
