// Facts about an Application that several tabs need.

/** @typedef {import('../format.js').Ref} Ref */
/** @typedef {{ref: Ref, health?: {status: string, message?: string}, children?: Node[]}} Node */

/**
 * An Application's own fields, with the reconciler.Report on it.
 * @typedef {object} App
 * @property {string} namespace
 * @property {string} name
 * @property {Ref} ref
 * @property {string} cluster the name of its destination
 * @property {Record<string, any>} metadata
 * @property {Record<string, any>} spec
 * @property {Record<string, any>} status
 * @property {Record<string, any>} [operation]
 * @property {{server?: string, resources: any[], tree: Node[], orphans: Node[], plan: any[]}} report
 */

/** @param {App} app */
export const isRunning = (app) => Boolean(app.operation) || ['Running', 'Terminating'].includes(app.status.operationState?.phase);

/** @param {App} app */
export const unsynced = (app) => app.report.resources.filter((resource) => resource.sync === 'OutOfSync' || resource.differs);

/** Every live object, down to pods. @param {Node[]} nodes @returns {Node[]} */
export const flatten = (nodes) => nodes.flatMap((node) => [node, ...flatten(node.children ?? [])]);

/** The revision of each source, from a sync status, a sync result or a history entry. @returns {string[]} */
export const revisionsOf = (holder = {}) => holder.revisions ?? (holder.revision ? [holder.revision] : []);

/** The sources of a spec or a history entry. */
export const sourcesOf = (holder) => holder.sources?.length ? holder.sources : [holder.source].filter(Boolean);

export const isAutomated = ({ syncPolicy }) => Boolean(syncPolicy?.automated) && syncPolicy.automated.enabled !== false;

/** Gives ["Automated", "Self-heal", "Prune"], or less. */
export function policyOf(spec) {
  if (!isAutomated(spec)) return ['Manual', 'Syncs only when asked'];
  const { selfHeal, prune } = spec.syncPolicy.automated;
  return ['Automated', selfHeal && 'Self-heal', prune && 'Prune'].filter(Boolean);
}

/** Who asked for an operation, or for what a history entry records. */
export function initiator({ initiatedBy = {}, sync }) {
  if (sync?.autoHealAttemptsCount) return 'by self-heal';
  return initiatedBy.automated ? 'automatically' : `by ${initiatedBy.username || 'hand'}`;
}
