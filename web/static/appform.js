// The forms that create and edit an Application.

import { appRoute, get, post } from './api.js';
import { isAutomated, managerOf, sourcesOf } from './app/model.js';
import { choiceField, openForm, selectField, textField, toastResult, withPausedHint } from './dialog.js';
import { h } from './dom.js';
import { appURL, navigate } from './url.js';
import { banner } from './widgets.js';

/** @typedef {import('./clusterinfo.js').ClusterInfo} ClusterInfo */
/** @typedef {Record<string, any>} Spec an Application's spec */
/** @typedef {Record<string, string>} Values the form's fields by name. A checkbox is 'on' or missing. */

const CREATE_NAMESPACE = 'CreateNamespace=true';

/** The form's fields for one source, with the spec's field and the default of each. */
const SOURCE_FIELDS = { repoURL: ['repoURL', ''], path: ['path', '.'], chart: ['chart', ''], revision: ['targetRevision', 'HEAD'] };

/** Returns the name of a source's field: "path" for the first source, "path2" for the second. */
const sourceField = (name, i) => i ? `${name}${i + 1}` : name;

export const openNewApp = () => toastResult(get('/setting').then((info) => {
  const blank = { project: 'default', source: { repoURL: '' }, destination: { server: info.servers['in-cluster'] } };
  openForm({
    title: 'New application',
    submitLabel: 'Create',
    body: (values) => fields(info, blank, values, textField('Name', 'name', { required: true, placeholder: 'guestbook' })),
    async submit(values) {
      const metadata = { name: values.name.trim(), namespace: 'argocd' };
      const spec = withValues(blank, { ...values, namespace: values.namespace.trim() || 'default' }, () => true);
      await post('/apps', { application: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata, spec }, validate: true });
      navigate(appURL(metadata));
    },
  });
}));

/** @param {import('./app/model.js').App} app */
export function openEditApp(app) {
  const initial = valuesOf(app.spec, app.info);
  const manager = managerOf(app);
  openForm({
    title: `Edit ${app.name}`,
    submitLabel: 'Save',
    initial,
    body: (values) => [
      manager && banner('warn', `${manager.kind} ${manager.name} manages this application.`, 'It may undo this edit. To make a lasting change, change what it is made from.'),
      fields(app.info, app.spec, values),
    ],
    async submit(values) {
      // The edited fields go into the latest spec, so that a change made elsewhere meanwhile is kept.
      const latest = (await get(appRoute(app))).application.spec;
      if (sourcesOf(latest).length !== sourcesOf(app.spec).length) throw new Error('The sources have changed since this form was opened. Open it again.');
      const spec = withValues(latest, values, (name) => (values[name] ?? '') !== (initial[name] ?? ''));
      // A source that cannot be rendered must not block an edit of something else.
      await post(`${appRoute(app)}/spec`, { spec, validate: JSON.stringify(sourcesOf(spec)) !== JSON.stringify(sourcesOf(latest)) });
      return withPausedHint(`Saved ${app.name}.`);
    },
  });
}

/** @param {Spec} spec @param {ClusterInfo} info @returns {Values} */
function valuesOf(spec, info) {
  const { destination, syncPolicy } = spec;
  const checked = (condition) => condition ? 'on' : '';
  const sourceValues = sourcesOf(spec).flatMap((source, i) =>
    Object.entries(SOURCE_FIELDS).map(([name, [field]]) => [sourceField(name, i), source[field] ?? '']));
  return {
    ...Object.fromEntries(sourceValues),
    project: spec.project || 'default',
    server: destination.server || info.servers[destination.name] || '',
    namespace: destination.namespace ?? '',
    automated: checked(isAutomated(spec)),
    selfHeal: checked(isAutomated(spec) && syncPolicy.automated.selfHeal),
    prune: checked(isAutomated(spec) && syncPolicy.automated.prune),
    createNamespace: checked(syncPolicy?.syncOptions?.includes(CREATE_NAMESPACE)),
  };
}

/**
 * Returns a copy of a spec with the form's changed values. Everything that the form does not show is kept.
 * @param {Spec} original @param {Values} values @param {(name: string) => boolean} changed @returns {Spec}
 */
function withValues(original, values, changed) {
  const spec = structuredClone(original);
  sourcesOf(spec).forEach((source, i) => {
    for (const [name, [field, fallback]] of Object.entries(SOURCE_FIELDS)) {
      const key = sourceField(name, i);
      if (key in values && changed(key)) source[field] = values[key].trim() || fallback;
    }
  });
  if (changed('project')) spec.project = values.project;
  if (changed('server')) spec.destination = { server: values.server, namespace: spec.destination.namespace };
  if (changed('namespace')) spec.destination.namespace = values.namespace.trim();
  const policy = { ...spec.syncPolicy };
  if (['automated', 'selfHeal', 'prune'].some(changed)) {
    policy.automated = values.automated && { ...policy.automated, enabled: undefined, selfHeal: Boolean(values.selfHeal), prune: Boolean(values.prune) };
  }
  if (changed('createNamespace')) {
    policy.syncOptions = (policy.syncOptions ?? []).filter((option) => !option.startsWith('CreateNamespace=')).concat(values.createNamespace ? CREATE_NAMESPACE : []);
  }
  return { ...spec, syncPolicy: policy };
}

/** @param {ClusterInfo} info @param {Spec} spec @param {Values} values @param {import('./dom.js').VNode} [nameField] */
function fields(info, spec, values, nameField) {
  const initial = valuesOf(spec, info);
  const text = (label, name, props) => textField(label, name, { value: initial[name], ...props });
  const checkbox = (label, name, help, props) => choiceField(label, name, help, { checked: Boolean(initial[name]), ...props });
  // The spec may name a project or a cluster that does not exist.
  const select = (label, name, choices, missing) => selectField(label, name,
    choices.some(([value]) => value === initial[name]) ? choices : [...choices, [initial[name], `${missing} (not found)`]], initial[name]);
  const manual = { disabled: !values.automated };
  return [
    h('div.pair', nameField, select('Project', 'project', (info.projects ?? []).map((name) => [name, name]), initial.project)),
    h('datalist', { id: 'hosted' }, (info.repositories ?? []).map((name) => h('option', { value: `https://${name}.git` }))),
    sourcesOf(spec).map((source, i, sources) => [
      h('h3', sources.length > 1 ? `Source ${i + 1}` : 'Source'),
      text('Repository URL', sourceField('repoURL', i), { required: true, list: 'hosted', placeholder: 'https://git.example.com/team/deploy.git' }),
      h('div.pair',
        source.chart ? text('Chart', sourceField('chart', i), { required: true }) : text('Path', sourceField('path', i), { placeholder: source.ref ? '' : '.' }),
        text('Revision', sourceField('revision', i), { placeholder: 'HEAD' })),
    ]),
    h('h3', 'Destination'),
    h('div.pair',
      select('Cluster', 'server', Object.entries(info.servers).map(([name, server]) => [server, name]), spec.destination.name ?? initial.server),
      text('Namespace', 'namespace', { placeholder: nameField ? 'default' : '' })),
    h('h3', 'Sync policy'),
    h('div.pair',
      checkbox('Automated', 'automated', 'Sync each new commit.'),
      checkbox('Create the namespace', 'createNamespace', 'If it does not exist.'),
      checkbox('Self-heal', 'selfHeal', 'Revert manual changes.', manual),
      checkbox('Prune', 'prune', 'Delete resources that are removed from git.', manual)),
  ];
}
