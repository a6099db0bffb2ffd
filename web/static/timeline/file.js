// Starts the timeline in a saved file, which carries its own changes.

import { h, render } from '../dom.js';
import { dated } from './model.js';
import { createTimeline } from './timeline.js';

const saved = dated(JSON.parse(document.getElementById('changes').textContent));
const drawSaved = createTimeline(paintSaved);

function paintSaved() {
  render(document.getElementById('timeline'), [h('div.tab', drawSaved(saved, saved.at(-1)?.at))]);
}

paintSaved();
