// Talking to the cluster. The routes are listed in docs/dashboard.md.

/** An answer that was not a success, or with the status 0, no answer. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function ask(path, options) {
  const response = await fetch(`/api${path}`, options).catch(() => {
    throw new Refusal(0, 'The cluster does not answer. Is gitopsim up still running?');
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Refusal(response.status, body.error ?? response.statusText);
  return body;
}

/** @param {string} path */
export const get = (path) => ask(path);

/** @param {string} path */
export const post = (path, body = {}) =>
  ask(path, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) });

/** @param {{namespace: string, name: string}} app */
export const appRoute = (app) => `/apps/${encodeURIComponent(app.namespace)}/${encodeURIComponent(app.name)}`;
