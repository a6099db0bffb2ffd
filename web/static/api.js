// The client for the dashboard's JSON API. The routes are listed in docs/dashboard.md.

/** A failed request. Its status is the HTTP status code, or 0 if the server could not be reached. */
export class APIError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function request(path, options) {
  const response = await fetch(`/api${path}`, options).catch(() => {
    throw new APIError(0, 'The cluster is not responding. Is gitopsim up still running?');
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new APIError(response.status, body.error ?? response.statusText);
  return body;
}

/** @param {string} path */
export const get = (path) => request(path);

/** @param {string} path */
export const post = (path, body = {}) =>
  request(path, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) });

/** @param {{namespace: string, name: string}} app */
export const appRoute = (app) => `/apps/${encodeURIComponent(app.namespace)}/${encodeURIComponent(app.name)}`;
