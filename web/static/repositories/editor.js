// The editor for one file of a hosted repository.

import { post } from '../api.js';
import { openForm, textField, toast, withPausedHint } from '../dialog.js';
import { h } from '../dom.js';
import { shortRevision } from '../format.js';
import { redraw, reload } from '../live.js';
import { setParam } from '../url.js';
import { banner, button, emptyState } from '../widgets.js';
import { draftOf, setDraft } from './drafts.js';

/** @typedef {import('./drafts.js').FileRef} FileRef */
/** @typedef {{blob: string, text: string, readOnly?: string}} File the response of /api/repositories/file */

const MIN_ROWS = 12;

let committing = false;

/** A text area turns every line ending into LF. This gives an edited text the line endings of its original. */
const withLineEndings = (text, original) => original.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;

/**
 * Commits one change, and returns the message for a toast.
 * @param {FileRef} ref @param {{base: string, message: string, text?: string, delete?: boolean}} change
 */
async function commit(ref, change) {
  const sha = await post('/repositories/commit', { ...ref, ...change });
  setDraft(ref, null);
  return withPausedHint(`Committed ${shortRevision(sha)} to ${ref.branch}.`);
}

/** @param {FileRef} ref @param {?File} file null if the branch has no such file */
export function fileEditor(ref, file) {
  const draft = draftOf(ref);
  if (!file && !draft) return h('section.card', emptyState('missing', `There is no file ${ref.path}`, `It is not on the branch ${ref.branch}.`));
  const { blob = '', text: original = '', readOnly } = file ?? {};
  const { base, text, message } = draft ?? { base: blob, text: original, message: '' };
  const change = (fields) => {
    const next = { base, text, message, ...draftOf(ref), ...fields };
    setDraft(ref, file && next.text === original ? null : next);
    redraw();
  };
  const discard = () => {
    setDraft(ref, null);
    if (!file) setParam('path', '');
    reload();
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    if (committing || !draftOf(ref)) return; // This is the second click of a double click.
    committing = true;
    await commit(ref, draftOf(ref)).then(toast, (error) => toast(error.message, true));
    committing = false;
    reload();
  };
  return h('form.card.editor', { key: JSON.stringify(ref), onsubmit },
    h('header',
      h('h2', ref.path, draft && h('span.count', file ? 'edited' : 'new')),
      file && button('Delete file', () => openDeleteForm(ref, file), { iconName: 'trash', id: 'delete-file' })),
    base !== blob && h('div.conflict',
      banner('warn', `${ref.path} has ${file ? 'changed' : 'been deleted'} in git since you began to edit it.`, 'Discard your edit to see that change, or replace it with your version.'),
      button('Keep my version', () => change({ base: blob }), { id: 'keep-mine' })),
    readOnly && !draft ? h('p.nothing', `This file cannot be edited here, because ${readOnly}. Use git.`) : [
      h('textarea', {
        'aria-label': ref.path, value: text, rows: Math.max(text.split('\n').length + 1, MIN_ROWS), wrap: 'off', spellcheck: 'false', autocapitalize: 'off',
        oninput: (event) => change({ text: withLineEndings(event.target.value, original) }),
      }),
      h('footer.toolbar',
        h('input', {
          name: 'message', 'aria-label': 'Commit message', placeholder: `${file ? 'Update' : 'Add'} ${ref.path}`, autocomplete: 'off', value: message, disabled: !draft,
          oninput: (event) => change({ message: event.target.value }),
        }),
        button('Discard', discard, { disabled: !draft, id: 'discard' }),
        h('button.button.primary', { type: 'submit', id: 'commit', disabled: !draft || base !== blob }, `Commit to ${ref.branch}`)),
    ]);
}

/** @param {FileRef} ref @param {File} file */
function openDeleteForm(ref, file) {
  openForm({
    title: `Delete ${ref.path}?`,
    submitLabel: `Commit to ${ref.branch}`,
    dangerous: true,
    body: () => textField('Commit message', 'message', { placeholder: `Delete ${ref.path}` }),
    async submit({ message }) {
      const outcome = await commit(ref, { base: file.blob, delete: true, message });
      setParam('path', '');
      return outcome;
    },
  });
}
