// Formats times, durations and names for display. Times are virtual, and are shown in UTC.

/** @typedef {{group?: string, kind: string, namespace?: string, name: string}} Ref */

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** @param {number | string} time */
export const timeOfDay = (time) => new Date(time).toISOString().slice(11, 19);

const days = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' });

/** @param {number | string} time */
export const dayOf = (time) => days.format(new Date(time));

/** @param {number | string} time */
const dayNumber = (time) => Math.floor(new Date(time).getTime() / DAY);

/** The day whose times need no date. There is none once the history spans several days. @type {?number} */
let onlyDay = null;

/** Sets the period that the page's history covers, which decides whether times get dates. @param {number} from @param {number} to */
export function setHistoryPeriod(from, to) {
  onlyDay = dayNumber(from) === dayNumber(to) ? dayNumber(to) : null;
}

/** @param {number | string} time */
export const needsDate = (time) => dayNumber(time) !== onlyDay;

const datePrefix = (time) => needsDate(time) ? `${dayOf(time)} ` : '';

/** Formats a time as "12:00:05" or, if the day is not obvious, as "4 Jan 12:00:05". @param {number | string} time */
export const formatTime = (time) => datePrefix(time) + timeOfDay(time);

/** Is like formatTime, with milliseconds. @param {number | string} time */
export const exactTime = (time) => datePrefix(time) + new Date(time).toISOString().slice(11, 23);

/** Formats a duration as "45s", "3m 20s" or "2d 4h". @param {number} ms */
export function formatDuration(ms) {
  const units = [[DAY, 'd'], [HOUR, 'h'], [MINUTE, 'm'], [SECOND, 's']];
  const first = units.findIndex(([size]) => ms >= size);
  if (first < 0) return '0s';
  const parts = units.slice(first, first + 2).map(([size, unit], i) => {
    const count = Math.floor((i ? ms % units[first][0] : ms) / size);
    return count ? count + unit : '';
  });
  return parts.join(' ').trim();
}

/** Is like formatDuration, but does not round a duration of under a second down to nothing. @param {number} ms */
export const exactDuration = (ms) => ms < SECOND ? `${ms}ms` : formatDuration(ms);

/** @param {string} time @param {number} now */
export function ago(time, now) {
  const passed = now - Date.parse(time);
  return passed < SECOND ? 'just now' : `${formatDuration(passed).split(' ')[0]} ago`;
}

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Shortens a commit SHA to 7 characters, also in Flux's "main@sha1:SHA", and leaves a chart version unchanged. */
export const shortRevision = (revision = '') => revision.replace(/^(.*@sha256:|.*sha1:)?([0-9a-f]{7})([0-9a-f]{33}|(?<=:.{7})[0-9a-f]{57})$/, '$1$2');

/** @param {Ref} ref */
export const keyOf = (ref) => [ref.group, ref.kind, ref.namespace, ref.name].join('/');

/** @param {Ref} ref */
export const nameOf = (ref) => ref.namespace ? `${ref.namespace}/${ref.name}` : ref.name;
