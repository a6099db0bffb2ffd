// Things that people do to a cluster behind Argo CD's back.

import { choiceField, openForm, selectField, textField } from '../dialog.js';
import { post } from '../server.js';
import { requested } from './actions.js';

/** The live resources that run pods from a template. @param {import('./model.js').App} app */
export const workloadsOf = (app) => app.report.resources.filter(({ live, hook }) => live?.spec?.template?.spec?.containers && live.spec.selector && !hook);

/** @param {import('./model.js').App} app */
export function openTrouble(app) {
  const workloads = workloadsOf(app);
  const option = (value, label, help, checked) => choiceField(label, 'trouble', help, { type: 'radio', value, checked });
  openForm({
    title: 'Cause trouble',
    verb: 'Do it',
    body: ({ trouble = 'scale' }) => [
      selectField('Workload', 'workload', workloads.map(({ ref }, i) => [String(i), `${ref.kind} ${ref.name}`])),
      option('scale', 'Scale it by hand', 'Drift, if git says how many replicas there are.', true),
      option('image', 'Break its image', 'Sets a tag that cannot be pulled. A sync puts it back.'),
      option('load', 'Change its load', 'CPU shared among its pods, for an autoscaler to react to.'),
      trouble === 'scale' && textField('Replicas', 'replicas', { type: 'number', min: 0, max: 1000, value: 1, required: true }),
      trouble === 'load' && textField('Total CPU', 'cpu', { value: '2', required: true, placeholder: '500m' }),
    ],
    async submit({ workload, trouble, replicas, cpu }) {
      const { ref } = workloads[workload];
      await post(`/trouble/${trouble}`, { cluster: app.cluster, object: ref, replicas: replicas && Number(replicas), cpu });
      const done = { scale: `is scaled to ${replicas}`, image: 'has a broken image', load: `bears ${cpu} CPU` };
      return requested(`${ref.name} ${done[trouble]}.`);
    },
  });
}
