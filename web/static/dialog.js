// Modal forms, and the toasts that report the result of a request.

import { h, render } from './dom.js';
import { clock, reload } from './live.js';
import { banner, button } from './widgets.js';

const TOAST_MS = 6000;

/** @param {string} text */
export function toast(text, failed = false) {
  const element = document.createElement('div');
  element.className = failed ? 'toast failed' : 'toast';
  element.textContent = text;
  element.onclick = () => element.remove();
  document.getElementById('toasts').replaceChildren(element);
  setTimeout(() => element.remove(), failed ? 3 * TOAST_MS : TOAST_MS);
}

/** Adds a hint to a message if the clock is paused, because the request then has no effect yet. @param {string} text */
export const withPausedHint = (text) => clock.speed === 'paused' ? `${text} The clock is paused: resume or step it to see the effect.` : text;

/** Shows a request's error, or the success message if there is one, in a toast. @param {Promise<any>} request */
export const toastResult = (request, success = '') =>
  request.then(() => success && toast(success), (error) => toast(error.message, true));

/**
 * Opens a modal form. If submitting fails, the form stays open with its input and shows the error.
 * @param {object} form
 * @param {string} form.title
 * @param {string} form.submitLabel
 * @param {boolean} [form.dangerous]
 * @param {Record<string, string>} [form.initial] the values that `body` gets before the form has been drawn
 * @param {(values: Record<string, string>) => any} form.body
 * @param {(values: Record<string, string>) => Promise<string | void>} form.submit returns the message for a toast, if any
 */
export function openForm({ title, submitLabel, dangerous, initial = {}, body, submit }) {
  const dialog = document.body.appendChild(document.createElement('dialog'));
  const values = () => dialog.firstChild ? Object.fromEntries(new FormData(dialog.firstChild)) : initial;
  const draw = ({ busy = false, errorText = '' } = {}) => render(dialog, [
    h('form', { onsubmit, onchange: () => draw() },
      h('h2', title),
      h('div.fields', body(values())),
      h('div', { role: 'alert' }, errorText && banner('bad', 'The request failed.', errorText)),
      h('footer', button('Cancel', () => dialog.close()),
        h('button.button', { type: 'submit', class: dangerous ? 'danger' : 'primary', disabled: busy }, submitLabel))),
  ]);
  async function onsubmit(event) {
    event.preventDefault();
    draw({ busy: true });
    try {
      const outcome = await submit(values());
      dialog.close();
      if (outcome) toast(outcome);
      reload();
    } catch (error) {
      draw({ errorText: error.message });
    }
  }
  dialog.setAttribute('aria-label', title);
  dialog.onclose = () => dialog.remove();
  draw();
  dialog.showModal();
}

/** @param {string} label @param {string} name */
export const textField = (label, name, props = {}) =>
  h('label.field', { key: name }, label, h('input', { name, autocomplete: 'off', spellcheck: 'false', ...props }));

/** @param {string} label @param {string} name @param {[string, string][]} choices */
export const selectField = (label, name, choices, chosen = '') =>
  h('label.field', label, h('select', { name }, choices.map(([value, text]) => h('option', { value, selected: value === chosen }, text))));

/**
 * Shows a checkbox, or a radio button if props has `type: 'radio'` and a value.
 * @param {string} label
 * @param {string} name
 * @param {string} help
 */
export const choiceField = (label, name, help, props = {}) =>
  h('label.choice', h('input', { type: 'checkbox', name, ...props }), h('span', label, h('small', help)));
