// The form that creates an Application.

import { appAddress, go } from './address.js';
import { attempt, choiceField, openForm, selectField, textField } from './dialog.js';
import { h } from './dom.js';
import { get, post } from './server.js';

export const openNewApp = () => attempt(get('/setting').then((setting) => openForm({
  title: 'New application',
  verb: 'Create',
  body: (values) => fields(setting, values),
  async submit(values) {
    const application = applicationOf(values);
    await post('/apps', { application, validate: true });
    go(appAddress(application.metadata));
  },
})));

/** @param {import('./setting.js').Setting} setting */
function fields(setting, values) {
  const manual = { disabled: !values.automated };
  return [
    h('div.pair',
      textField('Name', 'name', { required: true, placeholder: 'guestbook' }),
      selectField('Project', 'project', (setting.projects ?? []).map((name) => [name, name]), 'default')),
    h('h3', 'Source'),
    textField('Repository URL', 'repoURL', { required: true, list: 'hosted', placeholder: 'https://git.example.com/team/deploy.git' }),
    h('datalist', { id: 'hosted' }, (setting.repositories ?? []).map((name) => h('option', { value: `https://${name}.git` }))),
    h('div.pair', textField('Path', 'path', { placeholder: '.' }), textField('Revision', 'revision', { placeholder: 'HEAD' })),
    h('h3', 'Destination'),
    h('div.pair',
      selectField('Cluster', 'server', Object.entries(setting.servers).map(([name, server]) => [server, name]), setting.servers['in-cluster']),
      textField('Namespace', 'namespace', { placeholder: 'default' })),
    h('h3', 'Sync policy'),
    h('div.pair',
      choiceField('Automated', 'automated', 'Sync each new commit.'),
      choiceField('Create the namespace', 'createNamespace', 'If it does not exist.'),
      choiceField('Self-heal', 'selfHeal', 'Undo changes made by hand.', manual),
      choiceField('Prune', 'prune', 'Delete what leaves git.', manual)),
  ];
}

/** @param {Record<string, string>} values */
function applicationOf(values) {
  const text = (name, otherwise) => values[name]?.trim() || otherwise;
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: text('name'), namespace: 'argocd' },
    spec: {
      project: text('project', 'default'),
      source: { repoURL: text('repoURL'), path: text('path', '.'), targetRevision: text('revision', 'HEAD') },
      destination: { server: values.server, namespace: text('namespace', 'default') },
      syncPolicy: {
        automated: values.automated && { prune: Boolean(values.prune), selfHeal: Boolean(values.selfHeal) },
        syncOptions: values.createNamespace && ['CreateNamespace=true'],
      },
    },
  };
}
