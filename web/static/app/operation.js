// A sync, laid out by phase and wave, with what it is waiting for.

import { h } from '../dom.js';
import { keyOf, plural, shortRevision, span, timeOfDay } from '../format.js';
import { clock } from '../live.js';
import { badge, banner, emptyState, facts, mark, toneOf } from '../widgets.js';
import { initiator, revisionsOf } from './model.js';

const PHASES = ['PreSync', 'Sync', 'PostSync', 'SyncFail'];

/** @type {import('./app.js').Tab} */
export const operationTab = {
  label: 'Operation',
  draw(app) {
    const state = app.status.operationState;
    const tasks = state?.finishedAt ? finishedTasks(app, state) : app.report.plan;
    if (!state && !tasks.length) return h('section.card', emptyState('sync', 'No sync yet', 'Its phases and waves will be laid out here.'));
    return [
      state ? overview(app, state) : banner('plain', 'No sync has run.', 'This is what one would do, in order.'),
      h('ol.waves', wavesOf(tasks).map((wave) => drawWave(wave, app))),
    ];
  },
};

/** The report plans the next sync, so a finished one is told from its results. Those do not record waves. */
function finishedTasks(app, state) {
  const waves = new Map(app.report.resources.map((resource) => [keyOf(resource.ref), resource.wave]));
  return (state.syncResult?.resources ?? []).map((result) => ({
    ref: result, phase: result.syncPhase, wave: waves.get(keyOf(result)) ?? 0, hook: Boolean(result.hookType),
    state: result.hookPhase, result: result.status, message: result.message,
    prune: result.status?.startsWith('Prune'), over: true,
  }));
}

function overview(app, state) {
  const { operation, startedAt, finishedAt } = state;
  const { prune, dryRun, syncStrategy } = operation.sync ?? {};
  const force = syncStrategy?.hook?.force || syncStrategy?.apply?.force;
  const awaited = finishedAt ? [] : app.report.plan.filter((task) => task.awaited).map(({ ref }) => `${ref.kind} ${ref.name}`);
  return h('section.card',
    h('header', h('h2', badge(state.phase)), h('small', `Started at ${timeOfDay(startedAt)}, ${initiator(operation)}`)),
    facts([
      ['Message', state.message],
      ['Waiting for', awaited.slice(0, 5).join(', ') + (awaited.length > 5 ? ` and ${awaited.length - 5} more` : '')],
      ['Revision', revisionsOf(state.syncResult ?? operation.sync).map((revision) => h('code', shortRevision(revision)))],
      [finishedAt ? 'Took' : 'Running for', span((finishedAt ? Date.parse(finishedAt) : clock.now) - Date.parse(startedAt))],
      ['Retried', state.retryCount && plural(state.retryCount, 'time')],
      ['Options', [prune && 'prune', force && 'force', dryRun && 'dry run'].filter(Boolean).join(', ')],
    ]));
}

function wavesOf(tasks) {
  const ordered = tasks.toSorted((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || a.wave - b.wave);
  return [...Map.groupBy(ordered, (task) => `${task.phase} ${task.wave}`).values()];
}

/** A resource's result stays Running when a sync ends without waiting for it. */
function statusOf({ state, result, awaited, hook, over }) {
  if (result === 'SyncFailed' || state === 'Failed' || state === 'Error') return 'Failed';
  if (awaited) return 'Running';
  if (result === 'PruneSkipped') return 'Suspended';
  if (hook && state === 'Running') return over ? 'Unknown' : 'Running';
  return state || result ? 'Succeeded' : 'Pending';
}

function drawWave(tasks, app) {
  const statuses = tasks.map(statusOf);
  const status = ['Failed', 'Running', 'Pending', 'Unknown'].find((worst) => statuses.includes(worst)) ?? 'Succeeded';
  const health = new Map(app.report.resources.map((resource) => [keyOf(resource.ref), resource.health]));
  return h('li', { class: toneOf(status) },
    h('div.stage', mark(status), h('div', h('b', tasks[0].phase), h('small', `Wave ${tasks[0].wave}`))),
    h('ul.card', tasks.map((task) => h('li', { class: task.awaited && 'awaited' },
      mark(statusOf(task)),
      h('span.what', h('span.faint', task.ref.kind), ' ', task.ref.name,
        task.hook && h('span.count', 'hook'), task.prune && h('span.count', 'prune'), task.awaited && h('span.count', 'waiting for this')),
      h('small', (task.awaited && health.get(keyOf(task.ref))?.message) || task.message)))));
}
