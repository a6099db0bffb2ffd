// The "Cause trouble" form, which changes a workload outside Argo CD: it scales the workload, breaks its image or changes its CPU load.

import { post } from '../api.js';
import { choiceField, openForm, selectField, textField, withPausedHint } from '../dialog.js';

/** Returns the Application's live resources that run pods from a template, except hooks. @param {import('./model.js').App} app */
export const workloadsOf = (app) => app.report.resources.filter(({ live, hook }) => live?.spec?.template?.spec?.containers && live.spec.selector && !hook);

/** @param {import('./model.js').App} app */
export function openDisruptForm(app) {
  const workloads = workloadsOf(app);
  const option = (value, label, help, checked) => choiceField(label, 'disruption', help, { type: 'radio', value, checked });
  openForm({
    title: 'Cause trouble',
    submitLabel: 'Apply',
    body: ({ disruption = 'scale' }) => [
      selectField('Workload', 'workload', workloads.map(({ ref }, i) => [String(i), `${ref.kind} ${ref.name}`])),
      option('scale', 'Scale it by hand', 'Causes drift if the manifest in git sets replicas.', true),
      option('image', 'Break its image', 'Sets a tag that cannot be pulled. A sync restores the image.'),
      option('load', 'Change its load', 'Sets the total CPU use of its pods, which an autoscaler reacts to.'),
      disruption === 'scale' && textField('Replicas', 'replicas', { type: 'number', min: 0, max: 1000, value: 1, required: true }),
      disruption === 'load' && textField('Total CPU', 'cpu', { value: '2', required: true, placeholder: '500m' }),
    ],
    async submit({ workload, disruption, replicas, cpu }) {
      const { ref } = workloads[workload];
      await post(`/trouble/${disruption}`, { cluster: app.cluster, object: ref, replicas: replicas && Number(replicas), cpu });
      const results = { scale: `is scaled to ${replicas}`, image: 'has a broken image', load: `now uses ${cpu} CPU` };
      return withPausedHint(`${ref.name} ${results[disruption]}.`);
    },
  });
}
