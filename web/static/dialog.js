// Forms that ask before something is done, and word of how it went.

import { h, render } from './dom.js';
import { reload } from './live.js';
import { banner, button } from './widgets.js';

const TOAST_STAYS = 6000;

/** @param {string} text */
export function toast(text, failed = false) {
  const element = document.createElement('div');
  element.className = failed ? 'toast failed' : 'toast';
  element.textContent = text;
  element.onclick = () => element.remove();
  document.getElementById('toasts').replaceChildren(element);
  setTimeout(() => element.remove(), failed ? 3 * TOAST_STAYS : TOAST_STAYS);
}

/** Tells of the outcome of a request that needed no form. @param {Promise<any>} request */
export const attempt = (request, success = '') =>
  request.then(() => success && toast(success), (error) => toast(error.message, true));

/**
 * Opens a form. If it is refused, it stays open with what was typed, and says why.
 * @param {object} form
 * @param {string} form.title
 * @param {string} form.verb labels the button that submits it
 * @param {boolean} [form.dangerous]
 * @param {(values: Record<string, string>) => any} form.body
 * @param {(values: Record<string, string>) => Promise<string | void>} form.submit gives what to say afterwards
 */
export function openForm({ title, verb, dangerous, body, submit }) {
  const dialog = document.body.appendChild(document.createElement('dialog'));
  const values = () => Object.fromEntries(new FormData(dialog.querySelector('form') ?? undefined));
  const draw = ({ busy = false, refusal = '' } = {}) => render(dialog, [
    h('form', { onsubmit, onchange: () => draw() },
      h('h2', title),
      h('div.fields', body(values())),
      h('div', { role: 'alert' }, refusal && banner('bad', 'Refused.', refusal)),
      h('footer', button('Cancel', () => dialog.close()),
        h('button.button', { type: 'submit', class: dangerous ? 'danger' : 'primary', disabled: busy }, verb))),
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
      draw({ refusal: error.message });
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

/** A checkbox or, given a type and a value, a radio button. */
export const choiceField = (label, name, help, props = {}) =>
  h('label.choice', h('input', { type: 'checkbox', name, ...props }), h('span', label, h('small', help)));
