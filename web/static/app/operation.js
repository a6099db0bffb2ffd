// The Operation tab: a sync's tasks by phase and wave, and what the sync is waiting for.

import { h } from '../dom.js';
import { formatDuration, keyOf, plural, shortRevision, timeOfDay } from '../format.js';
import { clock } from '../live.js';
import { badge, banner, definitionList, emptyState, statusIcon, toneOf } from '../widgets.js';
import { initiator, revisionsOf } from './model.js';

const PHASES = ['PreSync', 'Sync', 'PostSync', 'SyncFail'];

/** @type {import('./app.js').Tab} */
export const operationTab = {
  label: 'Operation',
  draw(app) {
    const state = app.status.operationState;
    const tasks = state?.finishedAt ? finishedTasks(app, state) : app.report.plan;
    if (!state && !tasks.length) return h('section.card', emptyState('sync', 'No sync yet', 'Its phases and waves will appear here.'));
    return [
      state ? overview(app, state) : banner('plain', 'No sync has run.', 'A sync would run these tasks, in this order.'),
      h('ol.waves', wavesOf(tasks).map((wave) => drawWave(wave, app))),
    ];
  },
};

/**
 * Builds the tasks of a finished sync from its results, because the report's plan describes the next sync.
 * Results do not record waves, so each resource's current wave is used.
 * @param {import('./model.js').App} app @param {Record<string, any>} state the Application's status.operationState
 */
function finishedTasks(app, state) {
  const waves = new Map(app.report.resources.map((resource) => [keyOf(resource.ref), resource.wave]));
  return (state.syncResult?.resources ?? []).map((result) => ({
    ref: result, phase: result.syncPhase, wave: waves.get(keyOf(result)) ?? 0, hook: Boolean(result.hookType),
    state: result.hookPhase, result: result.status, message: result.message,
    prune: result.status?.startsWith('Prune'), finished: true,
  }));
}

function overview(app, state) {
  const { operation, startedAt, finishedAt } = state;
  const { prune, dryRun, syncStrategy } = operation.sync ?? {};
  const force = syncStrategy?.hook?.force || syncStrategy?.apply?.force;
  const awaited = finishedAt ? [] : app.report.plan.filter((task) => task.awaited).map(({ ref }) => `${ref.kind} ${ref.name}`);
  return h('section.card',
    h('header', h('h2', badge(state.phase)), h('small', `Started at ${timeOfDay(startedAt)}, ${initiator(operation)}`)),
    definitionList([
      ['Message', state.message],
      ['Waiting for', awaited.slice(0, 5).join(', ') + (awaited.length > 5 ? ` and ${awaited.length - 5} more` : '')],
      ['Revision', revisionsOf(state.syncResult ?? operation.sync).map((revision) => h('code', shortRevision(revision)))],
      [finishedAt ? 'Took' : 'Running for', formatDuration((finishedAt ? Date.parse(finishedAt) : clock.now) - Date.parse(startedAt))],
      ['Retried', state.retryCount && plural(state.retryCount, 'time')],
      ['Options', [prune && 'prune', force && 'force', dryRun && 'dry run'].filter(Boolean).join(', ')],
    ]));
}

function wavesOf(tasks) {
  const ordered = tasks.toSorted((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || a.wave - b.wave);
  return [...Map.groupBy(ordered, (task) => `${task.phase} ${task.wave}`).values()];
}

/** Returns the status to show for a task. Argo CD leaves a result as Running if the sync ends without waiting for that resource. */
function statusOf({ state, result, awaited, hook, finished }) {
  if (result === 'SyncFailed' || state === 'Failed' || state === 'Error') return 'Failed';
  if (awaited) return 'Running';
  if (result === 'PruneSkipped') return 'Suspended';
  if (hook && state === 'Running') return finished ? 'Unknown' : 'Running';
  return state || result ? 'Succeeded' : 'Pending';
}

function drawWave(tasks, app) {
  const statuses = tasks.map(statusOf);
  const status = ['Failed', 'Running', 'Pending', 'Unknown'].find((worst) => statuses.includes(worst)) ?? 'Succeeded';
  const health = new Map(app.report.resources.map((resource) => [keyOf(resource.ref), resource.health]));
  return h('li', { class: toneOf(status) },
    h('div.wave-label', statusIcon(status), h('div', h('b', tasks[0].phase), h('small', `Wave ${tasks[0].wave}`))),
    h('ul.card', tasks.map((task) => h('li', { class: task.awaited && 'awaited' },
      statusIcon(statusOf(task)),
      h('span.what', h('span.faint', task.ref.kind), ' ', task.ref.name,
        task.hook && h('span.count', 'hook'), task.prune && h('span.count', 'prune'), task.awaited && h('span.count', 'waiting for this')),
      h('small', (task.awaited && health.get(keyOf(task.ref))?.message) || task.message)))));
}
