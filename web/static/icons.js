// SVG icons on a 16 by 16 grid. Each status has its own shape, so that colour is never the only signal.

import { h } from './dom.js';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5Z';

const ICON_PATHS = {
  ok: `${RING}M5.4 8.2l1.8 1.8l3.4-3.8`,
  heart: 'M8 13.5S2 10.2 2 6a3.2 3.2 0 0 1 6-1.5A3.2 3.2 0 0 1 14 6c0 4.2-6 7.5-6 7.5Z',
  drift: 'M3 6h10M3 10h10M10.5 2.5l-5 11',
  progress: 'M8 1.75A6.25 6.25 0 1 1 1.75 8',
  warning: 'M8 2.2l6.3 11H1.7ZM8 6.5v3M8 11.3v.1',
  failed: `${RING}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  suspended: `${RING}M6.5 6v4M9.5 6v4`,
  missing: 'M5 2.5H2.5V5M11 2.5h2.5V5M5 13.5H2.5V11M11 13.5h2.5V11',
  unknown: `${RING}M6.3 6.5A1.7 1.7 0 1 1 8 8.3V9M8 11.2v.1`,
  waiting: RING,
  info: `${RING}M8 7.5v3.5M8 5.1v.1`,
  play: 'M4.5 2.8v10.4L13 8Z',
  pause: 'M4 3h2v10H4ZM10 3h2v10h-2Z',
  step: 'M3.5 3.5v9L10 8ZM12.5 3.5v9',
  rewind: 'M2.5 3v3.5H6M2.8 6.3A5.5 5.5 0 1 1 2.7 9.5',
  sync: 'M2.5 7a5.5 5.5 0 0 1 10-2.2M13 2v3h-3M13.5 9a5.5 5.5 0 0 1-10 2.2M3 14v-3h3',
  refresh: 'M13.5 3v3.5H10M13.2 6.3a5.5 5.5 0 1 0 .1 3.2',
  stop: 'M4 4h8v8H4Z',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  bolt: 'M9 1.5L3.5 9H8l-1 5.5L12.5 7H8Z',
  plus: 'M8 3v10M3 8h10',
  close: 'M4 4l8 8M12 4l-8 8',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9ZM10.4 10.4l3.1 3.1',
  theme: `${RING}M8 1.75v12.5M8 5.5l2.8-2.8M8 9l4.8-4.7M8 12.5l6-5.9`,
  layers: 'M8 2l6 3.2l-6 3.2l-6-3.2ZM2 8.2l6 3.2l6-3.2M2 11l6 3.2l6-3.2',
  branch: 'M4.5 2v8M4.5 10a2 2 0 1 0 0 4a2 2 0 0 0 0-4ZM11.5 2.5a2 2 0 1 0 0 4a2 2 0 0 0 0-4ZM11.5 6.5a5.5 5.5 0 0 1-5 5.5',
  edit: 'M2.5 13.5l.7-3L11 2.7L13.3 5l-7.8 7.8ZM9.5 4.2l2.3 2.3',
  flask: 'M5.5 2h5M6.5 2v4.5L3 12.5a1 1 0 0 0 .9 1.5h8.2a1 1 0 0 0 .9-1.5l-3.5-6V2M4.6 10h6.8',
  pulse: 'M1.5 8.5h3l2-5.5l3 10l2-4.5h3',
};

/** @typedef {keyof typeof ICON_PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  h('svg.icon', { class: `icon-${name}`, viewBox: '0 0 16 16', 'aria-hidden': true }, h('path', { d: ICON_PATHS[name] }));
