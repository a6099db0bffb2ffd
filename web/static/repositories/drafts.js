// The edits that have not been committed yet. They last until the page is closed, whichever view is shown.

/** @typedef {{repository: string, branch: string, path: string}} FileRef */

/**
 * @typedef {object} Draft
 * @property {string} base the SHA of the content that was edited, or '' for a new file
 * @property {string} text
 * @property {string} message
 */

/** @type {Map<string, {ref: FileRef, draft: Draft}>} */
const drafts = new Map();

/** @param {FileRef} ref */
const draftKey = ({ repository, branch, path }) => JSON.stringify([repository, branch, path]);

/** @param {FileRef} ref */
export const draftOf = (ref) => drafts.get(draftKey(ref))?.draft;

/** Stores a file's draft, or discards it if `draft` is null. @param {FileRef} ref @param {?Draft} draft */
export function setDraft(ref, draft) {
  if (draft) drafts.set(draftKey(ref), { ref, draft });
  else drafts.delete(draftKey(ref));
}

/** Returns the paths on a branch that have a draft. @param {string} repository @param {string} branch */
export const draftPaths = (repository, branch) =>
  [...drafts.values()].filter(({ ref }) => ref.repository === repository && ref.branch === branch).map(({ ref }) => ref.path);

addEventListener('beforeunload', (event) => drafts.size && event.preventDefault());
