// The entry point of a timeline saved as an HTML file, in which the changes are embedded as JSON.

import { h, render } from '../dom.js';
import { setHistoryPeriod } from '../format.js';
import { withTimestamps } from './model.js';
import { createTimeline } from './timeline.js';

const saved = withTimestamps(JSON.parse(document.getElementById('changes').textContent));
const drawSaved = createTimeline(paintSaved);

function paintSaved() {
  render(document.getElementById('timeline'), [h('div.tab', drawSaved(saved, saved.at(-1)?.at))]);
}

if (saved.length) setHistoryPeriod(saved[0].at, saved.at(-1).at);
paintSaved();
