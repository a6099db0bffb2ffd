// Formats objects as YAML for display.

import { h } from '../dom.js';

const PLAIN_SCALAR = /^[A-Za-z_/+][\w./+=@-]*(?:[ :][\w./+=@-]+)*$/;
const NON_STRING_SCALAR = /^(?:true|false|null|yes|no|on|off|y|n|\+[\d.].*)$/i;

const scalar = (value) => typeof value === 'string' && PLAIN_SCALAR.test(value) && !NON_STRING_SCALAR.test(value) ? value : JSON.stringify(value);
const hasEntries = (value) => typeof value === 'object' && value !== null && Object.keys(value).length > 0;
const indented = (lines) => lines.map((line) => `  ${line}`);

/** @returns {string[]} */
export function yamlLines(value) {
  if (!hasEntries(value)) return [scalar(value)];
  if (Array.isArray(value)) return value.flatMap((item) => yamlLines(item).map((line, i) => (i ? '  ' : '- ') + line));
  return Object.keys(value).sort().flatMap((key) => entry(scalar(key), value[key]));
}

function entry(key, value) {
  if (hasEntries(value)) return [`${key}:`, ...(Array.isArray(value) ? yamlLines(value) : indented(yamlLines(value)))];
  if (typeof value !== 'string' || !value.includes('\n')) return [`${key}: ${scalar(value)}`];
  return [`${key}: ${value.endsWith('\n') ? '|' : '|-'}`, ...indented(value.replace(/\n$/, '').split('\n'))];
}

/** Highlights the key in a line of YAML. @param {string} line */
export function highlighted(line) {
  const [key = ''] = line.match(/^[ -]*[^\s:]+:(?= |$)/) ?? [];
  return [h('span.key', key), line.slice(key.length)];
}

/** @param {Record<string, any>} object */
export const manifest = (object) => h('pre.code', yamlLines(object).map((line) => h('div', highlighted(line))));
