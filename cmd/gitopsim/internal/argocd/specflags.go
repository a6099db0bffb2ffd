package argocd

import (
	"os"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// specFlags defines the flags that "app create" and "app set" share.
func specFlags(f *pflag.FlagSet) *editFlags {
	e := &editFlags{flags: f}
	e.stringFlag("project", "the application's project", func(d *specEditor) *string { return &d.spec.Project })
	e.stringFlag("repo", "URL of the repository", func(d *specEditor) *string { return &d.source().RepoURL })
	e.stringFlag("path", "folder in the repository", func(d *specEditor) *string { return &d.source().Path })
	e.stringFlag("revision", "branch, tag, commit or chart version to follow", func(d *specEditor) *string { return &d.source().TargetRevision })
	e.stringFlag("tag-prefix", "prefix to remove from tags before matching a version range", func(d *specEditor) *string { return &d.source().TagPrefix })
	e.stringFlag("ref", "name by which other sources refer to this source's files", func(d *specEditor) *string { return &d.source().Ref })
	e.stringFlag("dest-server", "address of the destination cluster", func(d *specEditor) *string { return &d.spec.Destination.Server })
	e.stringFlag("dest-name", "name of the destination cluster", func(d *specEditor) *string { return &d.spec.Destination.Name })
	e.stringFlag("dest-namespace", "destination namespace", func(d *specEditor) *string { return &d.spec.Destination.Namespace })
	limit := f.Int64("revision-history-limit", 10, "number of history entries to keep")
	e.onFlag("revision-history-limit", func(d *specEditor) { d.spec.RevisionHistoryLimit = limit })
	e.addSyncPolicyFlags()
	e.addHelmFlags()
	e.addKustomizeFlags()
	e.addDirectoryFlags()
	return e
}

func (e *editFlags) addSyncPolicyFlags() {
	policy := e.flags.String("sync-policy", "", "manual (or none), or automated (or auto, automatic)")
	e.onFlag("sync-policy", func(d *specEditor) {
		switch *policy {
		case "manual", "none":
			d.policy().Automated = nil
		case "automated", "auto", "automatic":
			ensure(&d.policy().Automated).Enabled = nil
		default:
			d.fail(failuref("Invalid sync-policy: %s", *policy))
		}
	})
	e.boolFlag("auto-prune", "prune in automated syncs", func(d *specEditor) *bool { return ensure(&d.automated("auto-prune").Prune) })
	e.boolFlag("self-heal", "revert changes to live resources with automated syncs", func(d *specEditor) *bool { return ensure(&d.automated("self-heal").SelfHeal) })
	e.boolFlag("allow-empty", "let an automated sync prune everything", func(d *specEditor) *bool { return ensure(&d.automated("allow-empty").AllowEmpty) })
	e.repeatedFlag("sync-option", "add an `option` such as CreateNamespace=true; prefix it with ! to remove it", func(d *specEditor, value string) {
		options := (*[]string)(&d.policy().SyncOptions)
		if option, removed := strings.CutPrefix(value, "!"); removed {
			removeBy(options, option, identity)
		} else {
			upsertBy(options, option, identity)
		}
	})
	retry := addRetryFlags(e.flags, "sync-retry-")
	e.onFlag("sync-retry-limit", func(d *specEditor) { d.policy().Retry = retry.strategy() })
	for _, flag := range []string{"backoff-duration", "backoff-max-duration", "backoff-factor", "refresh"} {
		e.onFlag("sync-retry-"+flag, func(d *specEditor) {
			if !e.flags.Changed("sync-retry-limit") {
				d.fail(failuref("--sync-retry-%s needs --sync-retry-limit", flag))
			}
		})
	}
}

func (e *editFlags) addHelmFlags() {
	e.stringFlag("helm-chart", "chart in a Helm repository", func(d *specEditor) *string { return &d.source().Chart })
	e.stringFlag("release-name", "Helm release name", func(d *specEditor) *string { return &d.helm().ReleaseName })
	e.stringFlag("helm-version", "Helm version", func(d *specEditor) *string { return &d.helm().Version })
	e.stringFlag("helm-namespace", "namespace for helm template", func(d *specEditor) *string { return &d.helm().Namespace })
	e.stringFlag("helm-kube-version", "Kubernetes version for helm template", func(d *specEditor) *string { return &d.helm().KubeVersion })
	e.listFlag("helm-api-versions", "API version for helm template", func(d *specEditor) *[]string { return &d.helm().APIVersions })
	e.listFlag("values", "Helm values `file`", func(d *specEditor) *[]string { return &d.helm().ValueFiles })
	e.boolFlag("ignore-missing-value-files", "ignore values files that do not exist", func(d *specEditor) *bool { return &d.helm().IgnoreMissingValueFiles })
	e.boolFlag("helm-pass-credentials", "pass credentials to every domain", func(d *specEditor) *bool { return &d.helm().PassCredentials })
	e.boolFlag("helm-skip-crds", "skip the chart's CRDs", func(d *specEditor) *bool { return &d.helm().SkipCrds })
	e.boolFlag("helm-skip-tests", "skip the chart's tests", func(d *specEditor) *bool { return &d.helm().SkipTests })
	e.boolFlag("helm-skip-schema-validation", "do not check values against the chart's schema", func(d *specEditor) *bool { return &d.helm().SkipSchemaValidation })
	parameter := func(forceString bool) func(*specEditor, string, string) {
		return func(d *specEditor, name, value string) {
			upsertBy(&d.helm().Parameters, api.HelmParameter{Name: name, Value: value, ForceString: forceString}, parameterName)
		}
	}
	e.keyValueFlag("parameter,p", "Helm parameter", parameter(false))
	e.keyValueFlag("helm-set", "Helm --set", parameter(false))
	e.keyValueFlag("helm-set-string", "Helm --set-string", parameter(true))
	e.keyValueFlag("helm-set-file", "Helm --set-file", func(d *specEditor, name, path string) {
		upsertBy(&d.helm().FileParameters, api.HelmFileParameter{Name: name, Path: path}, fileParameterName)
	})
	literal := e.flags.String("values-literal-file", "", "local `file` whose text becomes the inline Helm values")
	e.onFlag("values-literal-file", func(d *specEditor) {
		text, err := os.ReadFile(*literal)
		if err != nil {
			d.fail(errorf("%v", err))
		}
		d.helm().Values, d.helm().ValuesObject = string(text), nil
	})
}

func (e *editFlags) addKustomizeFlags() {
	e.stringFlag("nameprefix", "Kustomize name prefix", func(d *specEditor) *string { return &d.kustomize().NamePrefix })
	e.stringFlag("namesuffix", "Kustomize name suffix", func(d *specEditor) *string { return &d.kustomize().NameSuffix })
	e.stringFlag("kustomize-version", "Kustomize version", func(d *specEditor) *string { return &d.kustomize().Version })
	e.stringFlag("kustomize-namespace", "Kustomize namespace", func(d *specEditor) *string { return &d.kustomize().Namespace })
	e.stringFlag("kustomize-kube-version", "Kubernetes version for Kustomize's charts", func(d *specEditor) *string { return &d.kustomize().KubeVersion })
	e.listFlag("kustomize-api-versions", "API version for Kustomize's charts", func(d *specEditor) *[]string { return &d.kustomize().APIVersions })
	e.boolFlag("ignore-missing-components", "ignore components that do not exist", func(d *specEditor) *bool { return &d.kustomize().IgnoreMissingComponents })
	e.boolFlag("kustomize-force-common-label", "let common labels overwrite existing ones", func(d *specEditor) *bool { return &d.kustomize().ForceCommonLabels })
	e.boolFlag("kustomize-force-common-annotation", "let common annotations overwrite existing ones", func(d *specEditor) *bool { return &d.kustomize().ForceCommonAnnotations })
	e.boolFlag("kustomize-label-without-selector", "keep common labels out of selectors", func(d *specEditor) *bool { return &d.kustomize().LabelWithoutSelector })
	e.boolFlag("kustomize-label-include-templates", "put common labels on templates too", func(d *specEditor) *bool { return &d.kustomize().LabelIncludeTemplates })
	e.repeatedFlag("kustomize-image", "Kustomize `image`, such as web:2 or web=example.com/web:2", func(d *specEditor, image string) {
		upsertBy(&d.kustomize().Images, image, imageName)
	})
	e.keyValueFlag("kustomize-replica", "a workload's replica count", func(d *specEditor, name, count string) {
		upsertBy(&d.kustomize().Replicas, api.KustomizeReplica{Name: name, Count: intstr.Parse(count)}, replicaName)
	})
	e.keyValueFlag("kustomize-common-label", "Kustomize common label", func(d *specEditor, key, value string) { putEntry(&d.kustomize().CommonLabels, key, value) })
	e.keyValueFlag("kustomize-common-annotation", "Kustomize common annotation", func(d *specEditor, key, value string) {
		putEntry(&d.kustomize().CommonAnnotations, key, value)
	})
}

func (e *editFlags) addDirectoryFlags() {
	e.boolFlag("directory-recurse", "also read the subfolders of the path", func(d *specEditor) *bool { return &d.directory().Recurse })
	e.stringFlag("directory-include", "read only the files that match this glob", func(d *specEditor) *string { return &d.directory().Include })
	e.stringFlag("directory-exclude", "skip the files that match this glob", func(d *specEditor) *string { return &d.directory().Exclude })
	e.repeatedFlag("jsonnet-libs", "Jsonnet library `folder`", func(d *specEditor, folder string) { upsertBy(&d.directory().Jsonnet.Libs, folder, identity) })
	for _, form := range []string{"str", "code"} {
		e.keyValueFlag("jsonnet-tla-"+form, "Jsonnet top-level argument", func(d *specEditor, name, value string) {
			upsertBy(&d.directory().Jsonnet.TLAs, api.JsonnetVar{Name: name, Value: value, Code: form == "code"}, variableName)
		})
		e.keyValueFlag("jsonnet-ext-var-"+form, "Jsonnet external variable", func(d *specEditor, name, value string) {
			upsertBy(&d.directory().Jsonnet.ExtVars, api.JsonnetVar{Name: name, Value: value, Code: form == "code"}, variableName)
		})
	}
}

// unsetFlags defines the flags of "app unset".
func unsetFlags(f *pflag.FlagSet) *editFlags {
	e := &editFlags{flags: f}
	drop := func(flag, what string, step func(*specEditor)) {
		requested := f.Bool(flag, false, "remove "+what)
		e.onFlag(flag, func(d *specEditor) {
			if *requested {
				step(d)
			}
		})
	}
	drop("ref", "the source's ref", func(d *specEditor) { d.source().Ref = "" })
	drop("values-literal", "the inline Helm values", func(d *specEditor) { d.helm().Values, d.helm().ValuesObject = "", nil })
	drop("ignore-missing-value-files", "the Helm option ignoreMissingValueFiles", func(d *specEditor) { d.helm().IgnoreMissingValueFiles = false })
	drop("pass-credentials", "the Helm option passCredentials", func(d *specEditor) { d.helm().PassCredentials = false })
	drop("nameprefix", "the Kustomize name prefix", func(d *specEditor) { d.kustomize().NamePrefix = "" })
	drop("namesuffix", "the Kustomize name suffix", func(d *specEditor) { d.kustomize().NameSuffix = "" })
	drop("kustomize-version", "the Kustomize version", func(d *specEditor) { d.kustomize().Version = "" })
	drop("kustomize-namespace", "the Kustomize namespace", func(d *specEditor) { d.kustomize().Namespace = "" })
	drop("ignore-missing-components", "the Kustomize option ignoreMissingComponents", func(d *specEditor) { d.kustomize().IgnoreMissingComponents = false })
	e.repeatedFlag("parameter,p", "remove the Helm parameter with this `name`", func(d *specEditor, name string) { removeBy(&d.helm().Parameters, name, parameterName) })
	e.repeatedFlag("values", "remove this Helm values `file`", func(d *specEditor, file string) { removeBy(&d.helm().ValueFiles, file, identity) })
	e.repeatedFlag("kustomize-image", "remove the override of this `image`", func(d *specEditor, image string) { removeBy(&d.kustomize().Images, imageName(image), imageName) })
	e.repeatedFlag("kustomize-replica", "remove the replica count of the workload with this `name`", func(d *specEditor, name string) {
		removeBy(&d.kustomize().Replicas, name, replicaName)
	})
	return e
}
