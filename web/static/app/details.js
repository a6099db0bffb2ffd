// What an Application says of itself.

import { h } from '../dom.js';
import { facts, linked } from '../widgets.js';
import { policyOf, sourcesOf } from './model.js';
import { manifest } from './yaml.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** @type {import('./app.js').Tab} */
export const detailsTab = {
  label: 'Details',
  draw({ metadata, spec, status, cluster }) {
    const card = (title, pairs) => pairs.length > 0 && h('section.card', h('header', h('h2', title)), facts(pairs));
    const lines = (texts) => texts?.length && texts.map((text) => h('div', linked(text)));
    const entries = (map = {}) => Object.entries(map).filter(([key]) => key !== LAST_APPLIED).map(([key, value]) => [key, linked(value) || '""']);
    return h('div.details',
      h('div',
        card('Info', (spec.info ?? []).map(({ name, value }) => [name, linked(value)])),
        sourcesOf(spec).map((source) => card('Source', [
          ['Repository', linked(source.repoURL)], ['Path', source.path], ['Chart', source.chart], ['Revision', source.targetRevision || 'HEAD'],
        ])),
        card('Deployment', [
          ['Cluster', cluster], ['Namespace', spec.destination.namespace], ['Sync policy', policyOf(spec).join(' · ')],
          ['Sync options', lines(spec.syncPolicy?.syncOptions)], ['Images', lines(status.summary?.images)], ['Addresses', lines(status.summary?.externalURLs)],
        ]),
        card('Labels', entries(metadata.labels)),
        card('Annotations', entries(metadata.annotations))),
      h('section.card', h('header', h('h2', 'Spec')), manifest(spec)));
  },
};
