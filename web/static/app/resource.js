// The panel that shows one object: its manifest, diff, events and logs, and why it last changed.

import { post } from '../api.js';
import { hostedRepository } from '../clusterinfo.js';
import { toastResult, withPausedHint } from '../dialog.js';
import { h } from '../dom.js';
import { keyOf } from '../format.js';
import { redraw, reload } from '../live.js';
import { causeChain } from '../timeline/list.js';
import { appURL, editorURL, isFluxApp } from '../url.js';
import { badge, banner, button, buttonGroup, iconButton } from '../widgets.js';
import { diffOf } from './diff.js';
import { eventList } from './events.js';
import { drawLog, hasLog, loadLog } from './log.js';
import { flatten, refusalOf, sourcesOf } from './model.js';
import { manifest } from './yaml.js';

/**
 * The object that the panel shows, and the page that is selected.
 * @typedef {{ref: import('../format.js').Ref, page: string, pod: string, container: string, previous: boolean, loaded?: {page: string, data?: any, failure?: Error}}} PanelSelection
 */

const managedResource = (app, ref) => app.report.resources.find((resource) => keyOf(resource.ref) === keyOf(ref));
const isSelf = (app, ref) => keyOf(ref) === keyOf(app.ref);

/** An app and its sources are in the home cluster, wherever the app deploys to. */
const isInHome = (app, ref) => isSelf(app, ref) || app.sources?.some((source) => keyOf(source.ref) === keyOf(ref));

/** A hook that has only a generateName is no object yet, so it has only its manifest. */
const isNamed = (managed) => !managed?.unnamed;

/** The panel's pages. `applies` says whether an object has the page, `load` fetches its data, and `draw` draws that data. */
const PAGES = {
  Live: { applies: isNamed, load: (subject) => post('/objects/get', subject), draw: manifest },
  Desired: { applies: (managed) => managed?.desired, draw: (_, managed) => manifest(managed.desired) },
  Diff: { applies: (managed) => managed?.sync === 'OutOfSync', draw: (_, managed) => diffOf(managed) },
  Events: { applies: isNamed, load: ({ cluster, object }) => post('/objects/events', { cluster, objects: [object] }), draw: (events) => eventList(events, false) },
  Logs: {
    applies: (managed, app, ref) => isNamed(managed) && hasLog(app, ref),
    load: (_, app, selection) => loadLog(app, selection),
    draw: (log, _, selection, update) => drawLog(log, selection, update),
  },
  Why: { applies: isNamed, load: loadWhy, draw: drawWhy },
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
    isShown: () => selection !== null,
    isOpen: (ref) => selection !== null && keyOf(selection.ref) === keyOf(ref),
    open(ref, page = '') {
      opener = document.activeElement;
      update({ ref, page, pod: '', container: '', previous: false, loaded: undefined });
      requestAnimationFrame(() => document.querySelector('.panel')?.focus());
    },
    async load(app) {
      const current = selection;
      if (!current) return;
      const page = pageOf(app, current);
      current.page = page;
      const subject = { cluster: isInHome(app, current.ref) ? '' : app.cluster, object: current.ref };
      current.loaded = await Promise.resolve(PAGES[page].load?.(subject, app, current)).then((data) => ({ page, data }), (failure) => ({ page, failure }));
    },
    draw: (app) => selection && drawPanel(app, selection, update, close),
  };
}

const pagesFor = (app, ref) => Object.keys(PAGES).filter((name) => PAGES[name].applies(managedResource(app, ref), app, ref));

/**
 * Returns the selected page if the object has it, otherwise the first of Diff, Live and Desired that it has.
 * @param {import('./model.js').App} app @param {PanelSelection} selection
 */
function pageOf(app, selection) {
  const pages = pagesFor(app, selection.ref);
  return [selection.page, 'Diff', 'Live', 'Desired'].find((page) => pages.includes(page));
}

/** Returns the address at which a resource's manifest can be edited, if it is in a hosted repository. @param {import('./model.js').App} app */
function editorURLOf(app, managed) {
  const file = managed?.desired && managed.file;
  const sources = sourcesOf(app.spec).filter((source) => !source.chart && (source.path || !source.ref));
  const source = sources.length > 1 ? sources.find(({ path }) => file?.startsWith(`${path}/`)) : sources[0];
  const repository = file && source && hostedRepository(app.info, source.repoURL);
  return repository && editorURL({ repository, branch: source.targetRevision, path: file });
}

function drawPanel(app, selection, update, close) {
  const { ref, loaded } = selection;
  const managed = managedResource(app, ref);
  const { health, sync } = isSelf(app, ref) ? { health: app.status.health, sync: app.status.sync?.status }
    : managed ?? flatten(app.report.tree).find((node) => keyOf(node.ref) === keyOf(ref)) ?? {};
  const page = pageOf(app, selection);
  const refusal = managed && refusalOf(app, managed);
  const editURL = editorURLOf(app, managed);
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
    h('div.state',
      refusal && badge('Refused'),
      health?.status && badge(health.status, refusal && managed.live ? `${health.status} in its old form` : health.status),
      sync && badge(sync), h('span.faint', health?.message)),
    refusal && banner('bad', 'The last sync could not apply this object.', refusal),
    h('div.toolbar',
      buttonGroup('Page', pagesFor(app, ref).map((name) => [name, name]), page, (name) => update({ page: name })),
      ref.kind === 'Pod' && button('Delete pod', remove, { iconName: 'bolt' }),
      editURL && h('a.button', { href: editURL, id: 'edit-in-git' }, 'Edit in git'),
      ref.kind === 'Application' && !isSelf(app, ref) && h('a.button', { href: appURL(ref) }, 'Open application'),
      isFluxApp(ref) && !isSelf(app, ref) && h('a.button', { href: appURL(ref) }, `Open ${ref.kind}`)),
    h('div.page', { key: page + keyOf(ref), tabindex: 0 }, content()));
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
