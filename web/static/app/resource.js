// The panel that shows one object: its manifest, diff, events and logs, and why it last changed.

import { post } from '../api.js';
import { toastResult, withPausedHint } from '../dialog.js';
import { h } from '../dom.js';
import { keyOf, timeOfDay } from '../format.js';
import { redraw, reload } from '../live.js';
import { causeChain } from '../timeline/list.js';
import { appURL } from '../url.js';
import { badge, banner, button, buttonGroup, dropdown, iconButton } from '../widgets.js';
import { diffOf } from './diff.js';
import { eventList } from './events.js';
import { flatten } from './model.js';
import { manifest } from './yaml.js';

/**
 * The object that the panel shows, and the page that is selected.
 * @typedef {{ref: import('../format.js').Ref, page: string, container: string, previous: boolean, loaded?: {page: string, data?: any, failure?: Error}}} PanelSelection
 */

const managedResource = (app, ref) => app.report.resources.find((resource) => keyOf(resource.ref) === keyOf(ref));
const isSelf = (app, ref) => keyOf(ref) === keyOf(app.ref);
const containersOf = (pod) => [...pod.spec.containers, ...pod.spec.initContainers ?? []].map(({ name }) => name);

/** The panel's pages. `applies` says whether an object has the page, `load` fetches its data, and `draw` draws that data. */
const PAGES = {
  Live: { load: (subject) => post('/objects/get', subject), draw: manifest },
  Desired: { applies: (managed) => managed?.desired, draw: (_, managed) => manifest(managed.desired) },
  Diff: { applies: (managed) => managed?.sync === 'OutOfSync', draw: (_, managed) => diffOf(managed) },
  Events: { load: ({ cluster, object }) => post('/objects/events', { cluster, objects: [object] }), draw: (events) => eventList(events, false) },
  Logs: { applies: (_, ref) => ref.kind === 'Pod' && !ref.group, load: loadLog, draw: (log, _, selection, update) => drawLog(log, selection, update) },
  Why: { load: loadWhy, draw: drawWhy },
};

export function resourcePanel() {
  /** @type {?PanelSelection} */
  let selection = null;
  let opener = null;
  const update = (changes) => {
    selection = { ...selection, ...changes };
    redraw();
    reload();
  };
  const close = () => {
    selection = null;
    opener?.focus();
    redraw();
  };
  return {
    close,
    isOpen: (ref) => selection !== null && keyOf(selection.ref) === keyOf(ref),
    open(ref) {
      opener = document.activeElement;
      update({ ref, page: '', container: '', previous: false, loaded: undefined });
      requestAnimationFrame(() => document.querySelector('.panel')?.focus());
    },
    async load(app) {
      const current = selection;
      if (!current) return;
      const page = pageOf(app, current);
      current.page = page;
      const subject = { cluster: isSelf(app, current.ref) ? '' : app.cluster, object: current.ref };
      current.loaded = await Promise.resolve(PAGES[page].load?.(subject, current)).then((data) => ({ page, data }), (failure) => ({ page, failure }));
    },
    draw: (app) => selection && drawPanel(app, selection, update, close),
  };
}

const pagesFor = (app, ref) => Object.keys(PAGES).filter((name) => !PAGES[name].applies || PAGES[name].applies(managedResource(app, ref), ref));

/**
 * Returns the selected page if the object has it, otherwise Diff if the object has that, otherwise Live.
 * @param {import('./model.js').App} app @param {PanelSelection} selection
 */
function pageOf(app, selection) {
  const pages = pagesFor(app, selection.ref);
  return [selection.page, 'Diff', 'Live'].find((page) => pages.includes(page));
}

function drawPanel(app, selection, update, close) {
  const { ref, loaded } = selection;
  const managed = managedResource(app, ref);
  const { health, sync } = isSelf(app, ref) ? { health: app.status.health, sync: app.status.sync?.status }
    : managed ?? flatten(app.report.tree).find((node) => keyOf(node.ref) === keyOf(ref)) ?? {};
  const page = pageOf(app, selection);
  const remove = () => toastResult(post('/trouble/delete', { cluster: app.cluster, object: ref }), withPausedHint(`Deleted ${ref.name}.`));
  const content = () => {
    if (loaded?.page !== page) return h('p.loading', 'Loading…');
    if (loaded.failure) return h('p.nothing', loaded.failure.status === 404 ? 'This object does not exist in the cluster.' : loaded.failure.message);
    return PAGES[page].draw(loaded.data, managed, selection, update);
  };
  return h('aside.panel', { tabindex: -1, 'aria-label': `${ref.kind} ${ref.name}` },
    h('header',
      h('div', h('small', ref.kind, ref.namespace && ` in ${ref.namespace}`, managed?.file && ` · ${managed.file}`), h('h2', ref.name)),
      iconButton('close', 'Close (Escape)', close, { class: 'quiet' })),
    h('div.state', health?.status && badge(health.status), sync && badge(sync), h('span.faint', health?.message)),
    h('div.toolbar',
      buttonGroup('Page', pagesFor(app, ref).map((name) => [name, name]), page, (name) => update({ page: name })),
      ref.kind === 'Pod' && button('Delete pod', remove, { iconName: 'bolt' }),
      ref.kind === 'Application' && !isSelf(app, ref) && h('a.button', { href: appURL(ref) }, 'Open application')),
    h('div.page', { key: page + keyOf(ref), tabindex: 0 }, content()));
}

async function loadLog(subject, { container, previous }) {
  const containers = containersOf(await post('/objects/get', subject));
  // A container that has not started has no log. That must not fail the page, or the user could not choose another container.
  const read = await post('/objects/log', { ...subject, container: container || containers[0], previous })
    .then((lines) => ({ lines }), (error) => ({ lines: [], reason: error.message }));
  return { containers, ...read };
}

function drawLog({ containers, lines, reason }, selection, update) {
  return [
    h('div.toolbar',
      dropdown('Container', containers.map((name) => [name, name]), selection.container || containers[0], (container) => update({ container })),
      buttonGroup('Container instance', [[false, 'Current'], [true, 'Previous']], selection.previous, (previous) => update({ previous }))),
    lines.length ? h('pre.code', lines.map((line) => h('div', h('span.faint', timeOfDay(line.time)), '  ', line.text)))
      : h('p.nothing', reason ?? 'The log is empty.'),
  ];
}

function loadWhy({ cluster, object }) {
  const kind = [object.kind, object.group].filter(Boolean).join('.');
  return post('/history/why', { cluster, namespace: object.namespace, object: `${kind}/${object.name}` });
}

function drawWhy({ chain, dropped, effects, waiting }) {
  const list = (title, lines) => lines?.length > 0 && [h('h3', title), h('ul', lines.map((line) => h('li', line)))];
  return h('div.why',
    dropped && banner('plain', 'The first cause is not known.', 'It is older than the oldest change in the journal.'),
    h('h3', 'Last change and its causes'), causeChain(chain ?? []),
    list('Effects', effects), list('Waiting for', waiting));
}
