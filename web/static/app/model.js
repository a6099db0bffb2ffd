// Types and helpers for an Application, shared by the tabs.

/** @typedef {import('../format.js').Ref} Ref */
/** @typedef {{ref: Ref, health?: {status: string, message?: string}, children?: Node[]}} Node */

/**
 * An Application's fields, with the reconciler's report on its resources.
 * @typedef {object} App
 * @property {string} namespace
 * @property {string} name
 * @property {Ref} ref
 * @property {string} cluster the name of the destination cluster
 * @property {Record<string, any>} metadata
 * @property {Record<string, any>} spec
 * @property {Record<string, any>} status
 * @property {Record<string, any>} [operation]
 * @property {{server?: string, resources: any[], tree: Node[], orphans: Node[], plan: any[]}} report
 */

/** @param {App} app */
export const isRunning = (app) => Boolean(app.operation) || ['Running', 'Terminating'].includes(app.status.operationState?.phase);

/** @param {App} app */
export const outOfSyncResources = (app) => app.report.resources.filter((resource) => resource.sync === 'OutOfSync' || resource.differs);

/** Returns the nodes and all their descendants. @param {Node[]} nodes @returns {Node[]} */
export const flatten = (nodes) => nodes.flatMap((node) => [node, ...flatten(node.children ?? [])]);

/** Returns the revision of each source in a sync status, a sync result or a history entry. @returns {string[]} */
export const revisionsOf = (record = {}) => record.revisions ?? (record.revision ? [record.revision] : []);

/** Returns the sources of a spec or a history entry. */
export const sourcesOf = (record) => record.sources?.length ? record.sources : [record.source].filter(Boolean);

export const isAutomated = ({ syncPolicy }) => Boolean(syncPolicy?.automated) && syncPolicy.automated.enabled !== false;

/** Describes a spec's sync policy, such as ["Automated", "Self-heal", "Prune"]. @returns {string[]} */
export function policyOf(spec) {
  if (!isAutomated(spec)) return ['Manual', 'Syncs only when asked'];
  const { selfHeal, prune } = spec.syncPolicy.automated;
  return ['Automated', selfHeal && 'Self-heal', prune && 'Prune'].filter(Boolean);
}

/** Says who started an operation or the sync in a history entry, such as "by admin". @returns {string} */
export function initiator({ initiatedBy = {}, sync }) {
  if (sync?.autoHealAttemptsCount) return 'by self-heal';
  return initiatedBy.automated ? 'automatically' : `by ${initiatedBy.username || 'hand'}`;
}
