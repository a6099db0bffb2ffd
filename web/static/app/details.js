// The Details tab: an Application's sources, destination, labels, annotations and spec.

import { h } from '../dom.js';
import { linkIfURL } from '../widgets.js';
import { factsCard } from './layout.js';
import { policyOf, sourcesOf } from './model.js';
import { manifest } from './yaml.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** @type {import('./app.js').Tab} */
export const detailsTab = {
  label: 'Details',
  draw({ metadata, spec, status, cluster }) {
    const lines = (texts) => texts?.length && texts.map((text) => h('div', linkIfURL(text)));
    const entries = (map = {}) => Object.entries(map).filter(([key]) => key !== LAST_APPLIED).map(([key, value]) => [key, linkIfURL(value) || '""']);
    return h('div.details',
      h('div',
        factsCard('Info', (spec.info ?? []).map(({ name, value }) => [name, linkIfURL(value)])),
        sourcesOf(spec).map((source) => factsCard('Source', [
          ['Repository', linkIfURL(source.repoURL)], ['Path', source.path], ['Chart', source.chart], ['Revision', source.targetRevision || 'HEAD'],
        ])),
        factsCard('Deployment', [
          ['Cluster', cluster], ['Namespace', spec.destination.namespace], ['Sync policy', policyOf(spec).join(' · ')],
          ['Sync options', lines(spec.syncPolicy?.syncOptions)], ['Images', lines(status.summary?.images)], ['URLs', lines(status.summary?.externalURLs)],
        ]),
        factsCard('Labels', entries(metadata.labels)),
        factsCard('Annotations', entries(metadata.annotations))),
      h('section.card', h('header', h('h2', 'Spec')), manifest(spec)));
  },
};
