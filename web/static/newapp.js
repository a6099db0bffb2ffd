// The form that creates an Application.

import { get, post } from './api.js';
import { choiceField, openForm, selectField, textField, toastResult } from './dialog.js';
import { h } from './dom.js';
import { appURL, navigate } from './url.js';

export const openNewApp = () => toastResult(get('/setting').then((info) => openForm({
  title: 'New application',
  submitLabel: 'Create',
  body: (values) => fields(info, values),
  async submit(values) {
    const application = applicationOf(values);
    await post('/apps', { application, validate: true });
    navigate(appURL(application.metadata));
  },
})));

/** @param {import('./clusterinfo.js').ClusterInfo} info @param {Record<string, string>} values */
function fields(info, values) {
  const manual = { disabled: !values.automated };
  return [
    h('div.pair',
      textField('Name', 'name', { required: true, placeholder: 'guestbook' }),
      selectField('Project', 'project', (info.projects ?? []).map((name) => [name, name]), 'default')),
    h('h3', 'Source'),
    textField('Repository URL', 'repoURL', { required: true, list: 'hosted', placeholder: 'https://git.example.com/team/deploy.git' }),
    h('datalist', { id: 'hosted' }, (info.repositories ?? []).map((name) => h('option', { value: `https://${name}.git` }))),
    h('div.pair', textField('Path', 'path', { placeholder: '.' }), textField('Revision', 'revision', { placeholder: 'HEAD' })),
    h('h3', 'Destination'),
    h('div.pair',
      selectField('Cluster', 'server', Object.entries(info.servers).map(([name, server]) => [server, name]), info.servers['in-cluster']),
      textField('Namespace', 'namespace', { placeholder: 'default' })),
    h('h3', 'Sync policy'),
    h('div.pair',
      choiceField('Automated', 'automated', 'Sync each new commit.'),
      choiceField('Create the namespace', 'createNamespace', 'If it does not exist.'),
      choiceField('Self-heal', 'selfHeal', 'Revert manual changes.', manual),
      choiceField('Prune', 'prune', 'Delete resources that are removed from git.', manual)),
  ];
}

/** @param {Record<string, string>} values */
function applicationOf(values) {
  const text = (name, fallback) => values[name]?.trim() || fallback;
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
