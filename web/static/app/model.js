// Types and helpers for an Application, shared by the tabs.

import { keyOf, nameOf } from '../format.js';

/** @typedef {import('../format.js').Ref} Ref */
/** @typedef {{ref: Ref, health?: {status: string, message?: string}, children?: Node[]}} Node */

/**
 * An Application's fields, with the reconciler's report on its resources.
 * @typedef {object} App
 * @property {string} namespace
 * @property {string} name
 * @property {Ref} ref
 * @property {string} cluster the name of the destination cluster
 * @property {import('../clusterinfo.js').ClusterInfo} info
 * @property {Record<string, any>} metadata
 * @property {Record<string, any>} spec
 * @property {Record<string, any>} status
 * @property {Record<string, any>} [operation]
 * @property {{server?: string, resources: any[], tree: Node[], orphans: Node[], plan: any[]}} report
 * @property {{tasks?: any[], retryAt?: string}} [operationReport] loaded only for the Operation tab, and while a retry is pending
 * @property {?App} [parent] the Application that manages this one
 */

export const DRY_RUN_LIMITS = 'A dry run sends no object to the API server and runs no hook. It cannot catch an invalid value, ' +
  'a change to an immutable field, a refusal by a policy, a webhook or a quota, or a failing pod.';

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

/** Reports whether an operation is between two attempts. Argo CD then has it Running, but with a time of finishing. @param {App} app */
export const awaitsRetry = ({ status: { operationState: state } }) => state?.phase === 'Running' && Boolean(state.finishedAt);

/** Describes an operation's phase so that a dry run cannot be mistaken for a sync. @param {string} phase @param {boolean} [dryRun] */
export const phaseText = (phase, dryRun) => dryRun ? `Dry run ${{ Succeeded: 'passed', Error: 'failed' }[phase] ?? phase.toLowerCase()}` : phase;

/** Returns the status and the text for the badge of the latest operation. @param {App} app @returns {[string, string]} */
export function operationBadge(app) {
  const { phase, operation } = app.status.operationState;
  const dryRun = operation.sync?.dryRun;
  if (awaitsRetry(app)) return ['Retrying', dryRun ? 'Dry run waiting to retry' : 'Waiting to retry'];
  return [dryRun && phase === 'Succeeded' ? 'Dry run' : phase, phaseText(phase, dryRun)];
}

/**
 * Reports whether a sync's result is about an object. Argo CD gives the result of a cluster-scoped object the
 * destination's namespace.
 * @param {Ref} result @param {Ref} ref
 */
export const isResultOf = (result, ref) => keyOf({ ...result, namespace: ref.namespace && result.namespace }) === keyOf(ref);

/** Returns why the last sync could not apply one of the report's resources, or undefined. @param {App} app @returns {string | undefined} */
export function refusalOf({ status }, { ref, sync }) {
  const attempt = status.operationState?.syncResult;
  const result = attempt?.resources?.find((candidate) => candidate.status === 'SyncFailed' && isResultOf(candidate, ref));
  const stillApplies = sync !== 'Synced' || String(revisionsOf(attempt)) === String(revisionsOf(status.sync));
  if (result) return stillApplies ? result.message : undefined;
  // A dry run or a retry replaces the results. The strict profile's SyncError still names the objects.
  const condition = status.conditions?.find(({ type }) => type === 'SyncError');
  const isNamed = [':', ','].some((end) => condition?.message.includes(` ${ref.kind} ${nameOf(ref)}${end}`));
  return isNamed && sync === 'OutOfSync' ? condition.message : undefined;
}

/**
 * Returns the revisions that Argo CD has seen but cannot sync until the running operation ends. A rollback or a sync
 * to a chosen revision holds nothing up, unless the app is automated.
 * @param {App} app @returns {string[]}
 */
export function heldRevisions(app) {
  const { operationState: state, sync } = app.status;
  if (state?.phase !== 'Running' || (state.operation.retry?.refresh && awaitsRetry(app))) return [];
  if (state.operation.sync?.syncStrategy?.apply && !isAutomated(app.spec)) return [];
  const running = revisionsOf(state.syncResult ?? state.operation.sync);
  return running.length ? revisionsOf(sync).filter((revision, i) => revision !== running[i]) : [];
}

/** Returns the ApplicationSet or the parent Application that manages an Application, or undefined. @param {App} app @returns {Ref | undefined} */
export function managerOf({ metadata: { namespace, name, ownerReferences, annotations } }) {
  const set = ownerReferences?.find(({ kind }) => kind === 'ApplicationSet');
  if (set) return { kind: set.kind, namespace, name: set.name };
  // The tracking ID starts with "parent:" or, for a parent in another namespace, with "namespace_parent:".
  const names = annotations?.['argocd.argoproj.io/tracking-id']?.split(':')[0].split('_');
  const parent = names && { kind: 'Application', namespace: names.at(-2) ?? 'argocd', name: names.at(-1) };
  return parent?.name === name && parent.namespace === namespace ? undefined : parent;
}

/**
 * Names the hooks that have only a generateName. The report has each such hook's manifest without a name, and the
 * objects that were made from it as separate resources. The manifest is joined to those objects or, if there are
 * none, gets a name such as "migrate-…".
 * @param {any[]} resources
 */
export function withNamedHooks(resources) {
  const madeFrom = (hook, { ref, live }) => !hook.ref.name && ref.kind === hook.ref.kind && ref.namespace === hook.ref.namespace &&
    Boolean(live) && live.metadata.generateName === hook.desired.metadata.generateName;
  const unnamed = resources.filter(({ ref }) => !ref.name);
  return resources.flatMap((resource) => {
    if (resource.ref.name) {
      const hook = unnamed.find((candidate) => madeFrom(candidate, resource));
      return hook ? { ...resource, desired: hook.desired, file: hook.file, line: hook.line } : resource;
    }
    if (resources.some((other) => madeFrom(resource, other))) return [];
    return { ...resource, unnamed: true, ref: { ...resource.ref, name: `${resource.desired.metadata.generateName}…` } };
  });
}
