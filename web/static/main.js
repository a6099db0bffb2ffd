// The dashboard's entry point: routing, the top bar, keyboard shortcuts and the theme.

import { appView } from './app/app.js';
import { openNewApp } from './appform.js';
import { appListView } from './applist.js';
import { clockBar, stepClock, toggleClock } from './clock.js';
import { h, render } from './dom.js';
import { fluxAppView } from './flux/app.js';
import { icon } from './icons.js';
import { labPanel, loadLab } from './lab.js';
import { page, reload, show, startLiveUpdates } from './live.js';
import { repositoriesView } from './repositories/view.js';
import { loadDiscardedChanges } from './rewind.js';
import { timelineView } from './timeline/view.js';
import { navigate } from './url.js';
import { banner, button, emptyState, iconButton } from './widgets.js';

const KEYS = {
  '/': () => document.querySelector('input[type=search]')?.focus(),
  a: () => navigate('/'),
  r: () => navigate('/repositories'),
  t: () => navigate('/timeline'),
  n: openNewApp,
  p: toggleClock,
  '.': stepClock,
  Escape: () => page.view.escape?.(),
};

function route() {
  const [section, ...names] = location.pathname.split('/').filter(Boolean).map(decodeURIComponent);
  if (section === 'timeline') show(timelineView());
  else if (section === 'repositories') show(repositoriesView());
  else if (section === 'flux') show(fluxAppView({ kind: names[0], namespace: names[1], name: names[2] }));
  else if (names.length) show(appView({ namespace: names.at(-2) ?? 'argocd', name: names.at(-1) }));
  else show(appListView());
}

function topBar() {
  const current = ['/repositories', '/timeline'].find((path) => path === location.pathname) ?? '/';
  const link = (href, iconName, text, key) =>
    h('a', { href, title: `${text} (${key})`, 'aria-current': href === current ? 'page' : null }, icon(iconName), text);
  return h('header.top',
    h('a.brand', { href: '/', 'aria-label': 'gitopsim' }, h('img', { src: '/static/logo.svg', alt: '' }), h('span', 'gitopsim')),
    h('nav', { 'aria-label': 'Views' },
      link('/', 'layers', 'Applications', 'A'), link('/repositories', 'branch', 'Repositories', 'R'), link('/timeline', 'pulse', 'Timeline', 'T')),
    iconButton('theme', 'Switch between light and dark', switchTheme, { class: 'quiet' }));
}

function content() {
  const { view, loaded, failure, offline } = page;
  const alert = offline
    ? banner('warn', 'Not connected.', 'This is the last known state. Updates resume when the cluster is running again.')
    : failure && banner('bad', 'This view may be out of date.', failure.message);
  if (loaded) return [h('div.alert', { role: 'alert' }, alert), view.draw()];
  if (failure) return emptyState('warning', 'This view could not be loaded', failure.message, button('Try again', reload));
  return h('p.loading', 'Loading…');
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  localStorage.theme = dataset.theme = dark ? 'light' : 'dark';
}

const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;

document.addEventListener('click', (event) => {
  const link = event.target.closest('a[href^="/"]:not([download])');
  if (!link || hasModifier(event)) return;
  event.preventDefault();
  navigate(link.href);
});

document.addEventListener('keydown', (event) => {
  const typing = event.target.matches('input:not([type=range]), select, textarea') || document.querySelector('dialog[open]');
  // Some keyboards need Shift for the slash.
  if (typing || !Object.hasOwn(KEYS, event.key) || (hasModifier(event) && !event.shiftKey)) return;
  event.preventDefault();
  KEYS[event.key]();
});

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
addEventListener('popstate', route);
startLiveUpdates({
  onPaint: () => render(document.getElementById('page'), [topBar(), labPanel() ?? '', h('main', { key: page.view }, content()), clockBar()]),
  onConnect: loadLab,
  onChange: loadDiscardedChanges,
});
route();
