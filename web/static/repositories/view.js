// The Repositories view: the branches, files and latest commits of the hosted repositories.

import { get, post } from '../api.js';
import { openForm, textField } from '../dialog.js';
import { h } from '../dom.js';
import { ago, formatTime, shortRevision } from '../format.js';
import { clock } from '../live.js';
import { editorURL, navigate, param } from '../url.js';
import { banner, button, dropdown, emptyState, table } from '../widgets.js';
import { draftOf, draftPaths, setDraft } from './drafts.js';
import { fileEditor } from './editor.js';

/**
 * The response of /api/repositories/branch.
 * @typedef {{repository: string, name: string, branches: string[], files: string[], commits: {sha: string, subject: string, time: string}[]}} Branch
 */

/** Turns a 404 into null. @template T @param {Promise<T>} request @returns {Promise<?T>} */
const orNull = (request) => request.catch((error) => {
  if (error.status !== 404) throw error;
  return null;
});

/** @returns {import('../live.js').View} */
export function repositoriesView() {
  /** @type {{names: string[], branch?: Branch, path?: string, file?: ?import('./editor.js').File}} */
  let shown = { names: [] };
  return {
    title: 'Repositories',
    async load() {
      const names = (await get('/setting')).repositories ?? [];
      const repository = names.find((name) => name === param('repository')) ?? names[0];
      if (!repository) {
        shown = { names };
        return;
      }
      // An Application may track a tag or a commit, which is not a branch. The default branch is shown then.
      const branch = await orNull(post('/repositories/branch', { repository, branch: param('branch') })) ?? await post('/repositories/branch', { repository });
      const path = param('path');
      const file = branch.files.includes(path) ? await orNull(post('/repositories/file', { repository, branch: branch.name, path })) : null;
      shown = { names, branch, path, file };
    },
    draw: () => [
      h('header.heading', h('div', h('h1', 'Repositories'), h('p', 'A commit here has the same effect as a git push.')), shown.branch && pickers(shown.names, shown.branch)),
      shown.branch ? drawBranch(shown)
        : h('section.card', emptyState('branch', 'No hosted repositories', 'Push one to the address that gitopsim up prints, or start a lab with gitopsim up --lab self-heal.')),
    ],
  };
}

/** @param {string[]} names @param {Branch} branch */
function pickers(names, { repository, name, branches }) {
  const choices = (values) => values.map((value) => [value, value]);
  return h('div.actions.pickers',
    dropdown('Repository', choices(names), repository, (chosen) => navigate(editorURL({ repository: chosen }))),
    dropdown('Branch', choices(branches), name, (branch) => navigate(editorURL({ repository, branch, path: param('path') }))));
}

function drawBranch({ branch, path, file }) {
  const { repository, name } = branch;
  const missing = [['repository', repository], ['branch', name]].find(([kind, used]) => param(kind) && param(kind) !== used);
  return [
    missing && banner('warn', `There is no ${missing[0]} ${param(missing[0])} here.`, `This is ${missing[1]}.`),
    h('div.repository', fileList(branch, path), path ? fileEditor({ repository, branch: name, path }, file) : commitList(branch)),
  ];
}

/** @param {Branch} branch @param {string} current */
function fileList({ repository, name: branch, files }, current) {
  const edited = draftPaths(repository, branch);
  return h('section.card.files',
    h('header', h('h2', 'Files'), button('New file', () => openNewFileForm(repository, branch, files), { iconName: 'plus', id: 'new-file' })),
    h('ul', [...new Set([...files, ...edited])].sort().map((path) => h('li',
      h('a', { href: editorURL({ repository, branch, path }), title: path, 'aria-current': path === current ? 'page' : null },
        path, edited.includes(path) && h('span.count', 'edited'))))));
}

/** @param {Branch} branch */
const commitList = ({ commits }) => h('section.card.commits',
  h('header', h('h2', 'Latest commits'), h('small', 'Select a file to edit it')),
  table(['Commit', 'Message', 'Time'], commits.map(({ sha, subject, time }) => h('tr',
    h('td', h('code', { title: sha }, shortRevision(sha))), h('td', subject), h('td', h('time', { title: formatTime(time) }, ago(time, clock.now)))))));

/** @param {string} repository @param {string} branch @param {string[]} files */
function openNewFileForm(repository, branch, files) {
  openForm({
    title: 'New file',
    submitLabel: 'Edit',
    body: () => textField('Path', 'path', { required: true, placeholder: 'app/configmap.yaml' }),
    async submit(values) {
      const ref = { repository, branch, path: values.path.trim() };
      if (ref.path.split('/').some((part) => ['', '.', '..', '.git'].includes(part))) throw new Error(`"${ref.path}" is not a path inside a repository. Write it like app/web.yaml.`);
      if (!files.includes(ref.path) && !draftOf(ref)) setDraft(ref, { base: '', text: '', message: '' });
      navigate(editorURL(ref));
    },
  });
}
