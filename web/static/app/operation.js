// The Operation tab: a sync's tasks by phase and wave, and what the sync is waiting for.

import { h } from '../dom.js';
import { formatDuration, formatTime, keyOf, plural, shortRevision } from '../format.js';
import { clock } from '../live.js';
import { badge, banner, button, definitionList, emptyState, statusIcon, toneOf } from '../widgets.js';
import { hasLog } from './log.js';
import { DRY_RUN_LIMITS, awaitsRetry, initiator, isResultOf, operationBadge, revisionsOf } from './model.js';

/** @typedef {import('./model.js').App} App */

/**
 * A reconciler.Task. Its wave is missing if it is known only from its result.
 * @typedef {object} Task
 * @property {import('../format.js').Ref} ref
 * @property {string} phase
 * @property {number} [wave]
 * @property {boolean} [hook]
 * @property {boolean} [prune]
 * @property {string} [state]
 * @property {string} [result]
 * @property {string} [message]
 * @property {boolean} [awaited]
 */

const PHASES = ['PreSync', 'Sync', 'PostSync', 'SyncFail'];
const AWAITED_SHOWN = 5;

/** A wave has the first of these statuses that any of its tasks has. */
const WAVE_STATUSES = ['Failed', 'Running', 'Unfinished', 'Pending', 'Dry run', 'Succeeded', 'Suspended', 'Not run'];

/** @returns {import('./app.js').Tab} */
export const operationTab = (panel) => ({
  label: 'Operation',
  draw(app) {
    if (!app.operationReport) return h('p.loading', 'Loading…');
    const state = app.status.operationState;
    const tasks = tasksOf(app);
    if (!state && !tasks.length) return h('section.card', emptyState('sync', 'No sync yet', 'Its phases and waves will appear here.'));
    return [
      state ? overview(app, tasks) : banner('plain', app.operation ? 'The sync has not started.' : 'No sync has run.', 'A sync would run these tasks, in this order.'),
      state?.operation.sync?.dryRun && banner('plain', 'This is a dry run, so nothing is applied.', DRY_RUN_LIMITS),
      h('ol.waves', wavesOf(tasks).map((wave) => drawWave(wave, app, panel))),
    ];
  },
});

/** Returns the tasks of the latest attempt or, if none has begun, of a full sync. @param {App} app @returns {Task[]} */
function tasksOf({ status: { operationState: state }, report, operationReport: { tasks = [] } }) {
  if (!state?.syncResult) return state?.finishedAt ? [] : report.plan;
  // An object that has been pruned, and a namespace that has been created, are no longer in the plan.
  const planned = Map.groupBy(tasks, ({ ref }) => ref.name);
  const unplanned = (state.syncResult.resources ?? [])
    .filter((result) => !planned.get(result.name)?.some(({ ref, phase }) => phase === result.syncPhase && isResultOf(result, ref)))
    .map(({ group, kind, namespace, name, syncPhase, hookType, hookPhase, status, message }) => ({
      ref: { group, kind, name, namespace: kind === 'Namespace' ? undefined : namespace }, phase: syncPhase,
      hook: Boolean(hookType), prune: status?.startsWith('Prune'), state: hookPhase, result: status, message,
    }));
  return [...tasks.filter((task) => state.phase !== 'Succeeded' || task.state), ...unplanned];
}

/** @param {App} app @param {Task[]} tasks */
function overview(app, tasks) {
  const state = app.status.operationState;
  const { operation, startedAt, retryCount } = state;
  const { prune, dryRun, syncStrategy } = operation.sync ?? {};
  const force = syncStrategy?.hook?.force || syncStrategy?.apply?.force;
  const awaited = tasks.filter((task) => task.awaited).map(({ ref }) => `${ref.kind} ${ref.name}`);
  const retryAt = awaitsRetry(app) && app.operationReport.retryAt;
  const endedAt = !['Running', 'Terminating'].includes(state.phase) && state.finishedAt;
  const limit = operation.retry?.limit > 0 ? ` of ${operation.retry.limit}` : '';
  return h('section.card.overview',
    h('header', h('h2', badge(...operationBadge(app))), h('small', `Started at ${formatTime(startedAt)}, ${initiator(operation)}`)),
    definitionList([
      ['Next attempt', retryAt && `Retry ${retryCount}${limit} starts in ${formatDuration(Date.parse(retryAt) - clock.now)}, at ${formatTime(retryAt)}, from the first wave`],
      ['Message', state.message],
      ['Waiting for', awaited.slice(0, AWAITED_SHOWN).join(', ') + (awaited.length > AWAITED_SHOWN ? ` and ${awaited.length - AWAITED_SHOWN} more` : '')],
      ['Revision', revisionsOf(state.syncResult ?? operation.sync).map((revision) => h('code', shortRevision(revision)))],
      [endedAt ? 'Took' : 'Running for', formatDuration((endedAt ? Date.parse(endedAt) : clock.now) - Date.parse(startedAt))],
      ['Retried', !retryAt && retryCount && plural(retryCount, 'time')],
      ['Options', [prune && 'prune', force && 'force', dryRun && 'dry run'].filter(Boolean).join(', ')],
    ]));
}

/** Groups tasks by phase and wave. Of the tasks with no known wave, prunes go last in their phase, and others first. @param {Task[]} tasks */
function wavesOf(tasks) {
  const waveOf = ({ wave, prune }) => wave ?? (prune ? Number.MAX_SAFE_INTEGER : Number.MIN_SAFE_INTEGER);
  const ordered = tasks.toSorted((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || waveOf(a) - waveOf(b));
  return [...Map.groupBy(ordered, (task) => `${task.phase} ${waveOf(task)}`).values()];
}

/**
 * Returns the status to show for a task, and a note if its message does not explain that. Argo CD leaves a result as
 * Running if the attempt ends while it waits for that object, and also if it has no need to wait.
 * @param {Task} task @param {App} app @returns {[string, string?]}
 */
function statusOf({ state, result, awaited, hook, phase }, app) {
  const { phase: outcome, finishedAt, operation } = app.status.operationState ?? {};
  if (result === 'SyncFailed' || state === 'Failed' || state === 'Error') return ['Failed'];
  if (awaited) return ['Running'];
  if (result === 'PruneSkipped') return ['Suspended'];
  if (!state) {
    if (awaitsRetry(app)) return ['Pending', 'Waits for the retry'];
    if (finishedAt || outcome === 'Terminating') return ['Not run', 'Not run'];
    return ['Pending', phase === 'SyncFail' ? 'Runs only if the sync fails' : ''];
  }
  if (operation?.sync?.dryRun) return ['Dry run'];
  if (state === 'Running' && finishedAt && outcome !== 'Succeeded') return ['Unfinished', `Applied, but the attempt ended before it was ${hook ? 'complete' : 'found healthy'}`];
  return [hook && state === 'Running' && !finishedAt ? 'Running' : 'Succeeded'];
}

/** @param {Task[]} tasks @param {App} app */
function drawWave(tasks, app, panel) {
  const statuses = tasks.map((task) => statusOf(task, app)[0]);
  const partlyRun = statuses.includes('Not run') && statuses.includes('Succeeded');
  const status = WAVE_STATUSES.find((candidate) => statuses.includes(candidate) || (partlyRun && candidate === 'Unfinished'));
  const [{ phase, wave, prune }] = tasks;
  const health = new Map(app.report.resources.map((resource) => [keyOf(resource.ref), resource.health]));
  return h('li', { class: toneOf(status), 'data-wave': `${phase} ${wave ?? ''}`.trim() },
    h('div.wave-label', statusIcon(status), h('div', h('b', phase), h('small', wave === undefined ? prune && 'Pruned' : `Wave ${wave}`))),
    h('ul.card', tasks.map((task) => drawTask(task, app, health.get(keyOf(task.ref)), panel))));
}

/** @param {Task} task @param {App} app @param {{message?: string} | undefined} health */
function drawTask(task, app, health, panel) {
  const { ref, hook, prune, awaited } = task;
  const [status, note] = statusOf(task, app);
  return h('li', { class: awaited && 'awaited' },
    statusIcon(status),
    h('span.what',
      h('button', { type: 'button', onclick: () => panel.open(ref) }, h('span.faint', ref.kind), ' ', ref.name),
      hook && h('span.count', 'hook'), prune && h('span.count', 'prune'), awaited && h('span.count', 'waiting for this'),
      hook && task.state && status !== 'Dry run' && hasLog(app, ref) && button('Log', () => panel.open(ref, 'Logs'), { class: 'log' })),
    h('small', note || (awaited && health?.message) || task.message));
}
