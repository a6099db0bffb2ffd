// Objects as YAML, for reading.

import { h } from '../dom.js';

const PLAIN = /^[A-Za-z_/+][\w./+=@-]*(?:[ :][\w./+=@-]+)*$/;
const NOT_TEXT = /^(?:true|false|null|yes|no|on|off|y|n|\+[\d.].*)$/i;

const scalar = (value) => typeof value === 'string' && PLAIN.test(value) && !NOT_TEXT.test(value) ? value : JSON.stringify(value);
const isFilled = (value) => typeof value === 'object' && value !== null && Object.keys(value).length > 0;
const indented = (lines) => lines.map((line) => `  ${line}`);

/** @returns {string[]} */
export function yamlLines(value) {
  if (!isFilled(value)) return [scalar(value)];
  if (Array.isArray(value)) return value.flatMap((item) => yamlLines(item).map((line, i) => (i ? '  ' : '- ') + line));
  return Object.keys(value).sort().flatMap((key) => entry(scalar(key), value[key]));
}

function entry(key, value) {
  if (isFilled(value)) return [`${key}:`, ...(Array.isArray(value) ? yamlLines(value) : indented(yamlLines(value)))];
  if (typeof value !== 'string' || !value.includes('\n')) return [`${key}: ${scalar(value)}`];
  return [`${key}: ${value.endsWith('\n') ? '|' : '|-'}`, ...indented(value.replace(/\n$/, '').split('\n'))];
}

/** Sets a line's key apart from its value. @param {string} line */
export function highlighted(line) {
  const [key = ''] = line.match(/^[ -]*[^\s:]+:(?= |$)/) ?? [];
  return [h('span.key', key), line.slice(key.length)];
}

export const manifest = (object) => h('pre.code', yamlLines(object).map((line) => h('div', highlighted(line))));
