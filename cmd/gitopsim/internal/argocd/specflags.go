package argocd

import (
	"os"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// specFlags defines the flags that "app create" and "app set" share.
func specFlags(f *pflag.FlagSet) *edits {
	e := &edits{flags: f}
	e.text("project", "the application's project", func(d *draft) *string { return &d.spec.Project })
	e.text("repo", "URL of the repository", func(d *draft) *string { return &d.source().RepoURL })
	e.text("path", "folder in the repository", func(d *draft) *string { return &d.source().Path })
	e.text("revision", "branch, tag, commit or chart version to follow", func(d *draft) *string { return &d.source().TargetRevision })
	e.text("tag-prefix", "prefix to remove from tags before matching a version range", func(d *draft) *string { return &d.source().TagPrefix })
	e.text("ref", "name by which other sources refer to this source's files", func(d *draft) *string { return &d.source().Ref })
	e.text("dest-server", "address of the destination cluster", func(d *draft) *string { return &d.spec.Destination.Server })
	e.text("dest-name", "name of the destination cluster", func(d *draft) *string { return &d.spec.Destination.Name })
	e.text("dest-namespace", "destination namespace", func(d *draft) *string { return &d.spec.Destination.Namespace })
	limit := f.Int64("revision-history-limit", 10, "number of history entries to keep")
	e.when("revision-history-limit", func(d *draft) { d.spec.RevisionHistoryLimit = limit })
	e.addPolicy()
	e.addHelm()
	e.addKustomize()
	e.addDirectory()
	return e
}

func (e *edits) addPolicy() {
	policy := e.flags.String("sync-policy", "", "manual (or none), or automated (or auto, automatic)")
	e.when("sync-policy", func(d *draft) {
		switch *policy {
		case "manual", "none":
			d.policy().Automated = nil
		case "automated", "auto", "automatic":
			ensure(&d.policy().Automated).Enabled = nil
		default:
			d.fail(failuref("Invalid sync-policy: %s", *policy))
		}
	})
	e.toggle("auto-prune", "prune in automated syncs", func(d *draft) *bool { return ensure(&d.automated("auto-prune").Prune) })
	e.toggle("self-heal", "revert changes to live resources with automated syncs", func(d *draft) *bool { return ensure(&d.automated("self-heal").SelfHeal) })
	e.toggle("allow-empty", "let an automated sync prune everything", func(d *draft) *bool { return ensure(&d.automated("allow-empty").AllowEmpty) })
	e.each("sync-option", "add an `option` such as CreateNamespace=true; prefix it with ! to remove it", func(d *draft, value string) {
		options := (*[]string)(&d.policy().SyncOptions)
		if option, removed := strings.CutPrefix(value, "!"); removed {
			remove(options, option, itself)
		} else {
			put(options, option, itself)
		}
	})
	retry := addRetryFlags(e.flags, "sync-retry-")
	e.when("sync-retry-limit", func(d *draft) { d.policy().Retry = retry.strategy() })
	for _, flag := range []string{"backoff-duration", "backoff-max-duration", "backoff-factor", "refresh"} {
		e.when("sync-retry-"+flag, func(d *draft) {
			if !e.flags.Changed("sync-retry-limit") {
				d.fail(failuref("--sync-retry-%s needs --sync-retry-limit", flag))
			}
		})
	}
}

func (e *edits) addHelm() {
	e.text("helm-chart", "chart in a Helm repository", func(d *draft) *string { return &d.source().Chart })
	e.text("release-name", "Helm release name", func(d *draft) *string { return &d.helm().ReleaseName })
	e.text("helm-version", "Helm version", func(d *draft) *string { return &d.helm().Version })
	e.text("helm-namespace", "namespace for helm template", func(d *draft) *string { return &d.helm().Namespace })
	e.text("helm-kube-version", "Kubernetes version for helm template", func(d *draft) *string { return &d.helm().KubeVersion })
	e.list("helm-api-versions", "API version for helm template", func(d *draft) *[]string { return &d.helm().APIVersions })
	e.list("values", "Helm values `file`", func(d *draft) *[]string { return &d.helm().ValueFiles })
	e.toggle("ignore-missing-value-files", "ignore values files that do not exist", func(d *draft) *bool { return &d.helm().IgnoreMissingValueFiles })
	e.toggle("helm-pass-credentials", "pass credentials to every domain", func(d *draft) *bool { return &d.helm().PassCredentials })
	e.toggle("helm-skip-crds", "skip the chart's CRDs", func(d *draft) *bool { return &d.helm().SkipCrds })
	e.toggle("helm-skip-tests", "skip the chart's tests", func(d *draft) *bool { return &d.helm().SkipTests })
	e.toggle("helm-skip-schema-validation", "do not check values against the chart's schema", func(d *draft) *bool { return &d.helm().SkipSchemaValidation })
	parameter := func(forceString bool) func(*draft, string, string) {
		return func(d *draft, name, value string) {
			put(&d.helm().Parameters, api.HelmParameter{Name: name, Value: value, ForceString: forceString}, parameterName)
		}
	}
	e.pairs("parameter,p", "Helm parameter", parameter(false))
	e.pairs("helm-set", "Helm --set", parameter(false))
	e.pairs("helm-set-string", "Helm --set-string", parameter(true))
	e.pairs("helm-set-file", "Helm --set-file", func(d *draft, name, path string) {
		put(&d.helm().FileParameters, api.HelmFileParameter{Name: name, Path: path}, fileParameterName)
	})
	literal := e.flags.String("values-literal-file", "", "local `file` whose text becomes the inline Helm values")
	e.when("values-literal-file", func(d *draft) {
		text, err := os.ReadFile(*literal)
		if err != nil {
			d.fail(errorf("%v", err))
		}
		d.helm().Values, d.helm().ValuesObject = string(text), nil
	})
}

func (e *edits) addKustomize() {
	e.text("nameprefix", "Kustomize name prefix", func(d *draft) *string { return &d.kustomize().NamePrefix })
	e.text("namesuffix", "Kustomize name suffix", func(d *draft) *string { return &d.kustomize().NameSuffix })
	e.text("kustomize-version", "Kustomize version", func(d *draft) *string { return &d.kustomize().Version })
	e.text("kustomize-namespace", "Kustomize namespace", func(d *draft) *string { return &d.kustomize().Namespace })
	e.text("kustomize-kube-version", "Kubernetes version for Kustomize's charts", func(d *draft) *string { return &d.kustomize().KubeVersion })
	e.list("kustomize-api-versions", "API version for Kustomize's charts", func(d *draft) *[]string { return &d.kustomize().APIVersions })
	e.toggle("ignore-missing-components", "ignore components that do not exist", func(d *draft) *bool { return &d.kustomize().IgnoreMissingComponents })
	e.toggle("kustomize-force-common-label", "let common labels overwrite existing ones", func(d *draft) *bool { return &d.kustomize().ForceCommonLabels })
	e.toggle("kustomize-force-common-annotation", "let common annotations overwrite existing ones", func(d *draft) *bool { return &d.kustomize().ForceCommonAnnotations })
	e.toggle("kustomize-label-without-selector", "keep common labels out of selectors", func(d *draft) *bool { return &d.kustomize().LabelWithoutSelector })
	e.toggle("kustomize-label-include-templates", "put common labels on templates too", func(d *draft) *bool { return &d.kustomize().LabelIncludeTemplates })
	e.each("kustomize-image", "Kustomize `image`, such as web:2 or web=example.com/web:2", func(d *draft, image string) {
		put(&d.kustomize().Images, image, imageName)
	})
	e.pairs("kustomize-replica", "a workload's replica count", func(d *draft, name, count string) {
		put(&d.kustomize().Replicas, api.KustomizeReplica{Name: name, Count: intstr.Parse(count)}, replicaName)
	})
	e.pairs("kustomize-common-label", "Kustomize common label", func(d *draft, key, value string) { putEntry(&d.kustomize().CommonLabels, key, value) })
	e.pairs("kustomize-common-annotation", "Kustomize common annotation", func(d *draft, key, value string) {
		putEntry(&d.kustomize().CommonAnnotations, key, value)
	})
}

func (e *edits) addDirectory() {
	e.toggle("directory-recurse", "also read the subfolders of the path", func(d *draft) *bool { return &d.directory().Recurse })
	e.text("directory-include", "read only the files that match this glob", func(d *draft) *string { return &d.directory().Include })
	e.text("directory-exclude", "skip the files that match this glob", func(d *draft) *string { return &d.directory().Exclude })
	e.each("jsonnet-libs", "Jsonnet library `folder`", func(d *draft, folder string) { put(&d.directory().Jsonnet.Libs, folder, itself) })
	for _, form := range []string{"str", "code"} {
		e.pairs("jsonnet-tla-"+form, "Jsonnet top-level argument", func(d *draft, name, value string) {
			put(&d.directory().Jsonnet.TLAs, api.JsonnetVar{Name: name, Value: value, Code: form == "code"}, variableName)
		})
		e.pairs("jsonnet-ext-var-"+form, "Jsonnet external variable", func(d *draft, name, value string) {
			put(&d.directory().Jsonnet.ExtVars, api.JsonnetVar{Name: name, Value: value, Code: form == "code"}, variableName)
		})
	}
}

// unsetFlags defines the flags of "app unset".
func unsetFlags(f *pflag.FlagSet) *edits {
	e := &edits{flags: f}
	drop := func(flag, what string, step func(*draft)) {
		asked := f.Bool(flag, false, "remove "+what)
		e.when(flag, func(d *draft) {
			if *asked {
				step(d)
			}
		})
	}
	drop("ref", "the source's ref", func(d *draft) { d.source().Ref = "" })
	drop("values-literal", "the inline Helm values", func(d *draft) { d.helm().Values, d.helm().ValuesObject = "", nil })
	drop("ignore-missing-value-files", "the Helm option ignoreMissingValueFiles", func(d *draft) { d.helm().IgnoreMissingValueFiles = false })
	drop("pass-credentials", "the Helm option passCredentials", func(d *draft) { d.helm().PassCredentials = false })
	drop("nameprefix", "the Kustomize name prefix", func(d *draft) { d.kustomize().NamePrefix = "" })
	drop("namesuffix", "the Kustomize name suffix", func(d *draft) { d.kustomize().NameSuffix = "" })
	drop("kustomize-version", "the Kustomize version", func(d *draft) { d.kustomize().Version = "" })
	drop("kustomize-namespace", "the Kustomize namespace", func(d *draft) { d.kustomize().Namespace = "" })
	drop("ignore-missing-components", "the Kustomize option ignoreMissingComponents", func(d *draft) { d.kustomize().IgnoreMissingComponents = false })
	e.each("parameter,p", "remove the Helm parameter with this `name`", func(d *draft, name string) { remove(&d.helm().Parameters, name, parameterName) })
	e.each("values", "remove this Helm values `file`", func(d *draft, file string) { remove(&d.helm().ValueFiles, file, itself) })
	e.each("kustomize-image", "remove the override of this `image`", func(d *draft, image string) { remove(&d.kustomize().Images, imageName(image), imageName) })
	e.each("kustomize-replica", "remove the replica count of the workload with this `name`", func(d *draft, name string) {
		remove(&d.kustomize().Replicas, name, replicaName)
	})
	return e
}
