// The panel that shows one object: its manifest, diff, events and logs, and why it last changed.

import { appAddress } from '../address.js';
import { attempt } from '../dialog.js';
import { h } from '../dom.js';
import { keyOf, timeOfDay } from '../format.js';
import { redraw, reload } from '../live.js';
import { post } from '../server.js';
import { story } from '../timeline/list.js';
import { badge, banner, button, iconButton, picker, segments } from '../widgets.js';
import { requested } from './actions.js';
import { diffOf } from './diff.js';
import { eventList } from './events.js';
import { flatten } from './model.js';
import { manifest } from './yaml.js';

/**
 * What the panel is open on.
 * @typedef {{ref: import('../format.js').Ref, page: string, container: string, previous: boolean, loaded?: {page: string, data?: any, failure?: Error}}} Focus
 */

const managedAs = (app, ref) => app.report.resources.find((resource) => keyOf(resource.ref) === keyOf(ref));
const isSelf = (app, ref) => keyOf(ref) === keyOf(app.ref);
const containersOf = (pod) => [...pod.spec.containers, ...pod.spec.initContainers ?? []].map(({ name }) => name);

/** Each page says whether it applies, what it must fetch, and how that is drawn. */
const PAGES = {
  Live: { load: (subject) => post('/objects/get', subject), draw: manifest },
  Desired: { applies: (managed) => managed?.desired, draw: (_, managed) => manifest(managed.desired) },
  Diff: { applies: (managed) => managed?.sync === 'OutOfSync', draw: (_, managed) => diffOf(managed) },
  Events: { load: ({ cluster, object }) => post('/objects/events', { cluster, objects: [object] }), draw: (events) => eventList(events, false) },
  Logs: { applies: (_, ref) => ref.kind === 'Pod' && !ref.group, load: loadLog, draw: (log, _, focus, change) => drawLog(log, focus, change) },
  Why: { load: loadWhy, draw: drawWhy },
};

export function resourcePanel() {
  /** @type {?Focus} */
  let focus = null;
  let opener = null;
  const change = (changes) => {
    focus = { ...focus, ...changes };
    redraw();
    reload();
  };
  const close = () => {
    focus = null;
    opener?.focus();
    redraw();
  };
  return {
    close,
    isOpen: (ref) => focus !== null && keyOf(focus.ref) === keyOf(ref),
    open(ref) {
      opener = document.activeElement;
      change({ ref, page: '', container: '', previous: false, loaded: undefined });
      requestAnimationFrame(() => document.querySelector('.panel')?.focus());
    },
    async load(app) {
      const asked = focus;
      if (!asked) return;
      const page = pageOf(app, asked);
      asked.page = page;
      const subject = { cluster: isSelf(app, asked.ref) ? '' : app.cluster, object: asked.ref };
      asked.loaded = await Promise.resolve(PAGES[page].load?.(subject, asked)).then((data) => ({ page, data }), (failure) => ({ page, failure }));
    },
    draw: (app) => focus && drawPanel(app, focus, change, close),
  };
}

const pagesFor = (app, ref) => Object.keys(PAGES).filter((name) => !PAGES[name].applies || PAGES[name].applies(managedAs(app, ref), ref));

/** The page that was chosen, while it applies, and otherwise the most telling one. */
function pageOf(app, focus) {
  const pages = pagesFor(app, focus.ref);
  return [focus.page, 'Diff', 'Live'].find((page) => pages.includes(page));
}

function drawPanel(app, focus, change, close) {
  const { ref, loaded } = focus;
  const managed = managedAs(app, ref);
  const { health, sync } = isSelf(app, ref) ? { health: app.status.health, sync: app.status.sync?.status }
    : managed ?? flatten(app.report.tree).find((node) => keyOf(node.ref) === keyOf(ref)) ?? {};
  const page = pageOf(app, focus);
  const remove = () => attempt(post('/trouble/delete', { cluster: app.cluster, object: ref }), requested(`Deleted ${ref.name}.`));
  const content = () => {
    if (loaded?.page !== page) return h('p.loading', 'Loading…');
    if (loaded.failure) return h('p.nothing', loaded.failure.status === 404 ? 'It does not exist in the cluster.' : loaded.failure.message);
    return PAGES[page].draw(loaded.data, managed, focus, change);
  };
  return h('aside.panel', { tabindex: -1, 'aria-label': `${ref.kind} ${ref.name}` },
    h('header',
      h('div', h('small', ref.kind, ref.namespace && ` in ${ref.namespace}`, managed?.file && ` · ${managed.file}`), h('h2', ref.name)),
      iconButton('close', 'Close (Escape)', close, { class: 'quiet' })),
    h('div.state', health?.status && badge(health.status), sync && badge(sync), h('span.faint', health?.message)),
    h('div.toolbar',
      segments('Page', pagesFor(app, ref).map((name) => [name, name]), page, (name) => change({ page: name })),
      ref.kind === 'Pod' && button('Delete pod', remove, { drawing: 'bolt' }),
      ref.kind === 'Application' && !isSelf(app, ref) && h('a.button', { href: appAddress(ref) }, 'Open application')),
    h('div.page', { key: page + keyOf(ref), tabindex: 0 }, content()));
}

async function loadLog(subject, { container, previous }) {
  const containers = containersOf(await post('/objects/get', subject));
  // A container that has not started has no log. The pickers must stay, to choose another.
  const read = await post('/objects/log', { ...subject, container: container || containers[0], previous })
    .then((lines) => ({ lines }), (error) => ({ lines: [], reason: error.message }));
  return { containers, ...read };
}

function drawLog({ containers, lines, reason }, focus, change) {
  return [
    h('div.toolbar',
      picker('Container', containers.map((name) => [name, name]), focus.container || containers[0], (container) => change({ container })),
      segments('Life', [[false, 'Current'], [true, 'Before its restart']], focus.previous, (previous) => change({ previous }))),
    lines.length ? h('pre.code', lines.map((line) => h('div', h('span.faint', timeOfDay(line.time)), '  ', line.text)))
      : h('p.nothing', reason ?? 'It has printed nothing.'),
  ];
}

function loadWhy({ cluster, object }) {
  const kind = [object.kind, object.group].filter(Boolean).join('.');
  return post('/history/why', { cluster, namespace: object.namespace, object: `${kind}/${object.name}` });
}

function drawWhy({ chain, dropped, effects, waiting }) {
  const list = (title, lines) => lines?.length > 0 && [h('h3', title), h('ul', lines.map((line) => h('li', line)))];
  return h('div.why',
    dropped && banner('plain', 'The first cause is gone.', 'It is older than the journal.'),
    h('h3', 'What led to its last change'), story(chain ?? []),
    list('What that set off', effects), list('What is being waited for', waiting));
}
