package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Warning reports a key that is invalid, or that would change Argo CD's behaviour but is not modelled.
type Warning struct {
	ConfigMap, Key, Problem string
}

// String returns the key and the problem, for a notice about the ConfigMap.
func (w Warning) String() string { return w.Key + ": " + w.Problem }

// Parse applies the data of argocd-cm and argocd-cmd-params-cm to a profile's defaults. Either map may be
// nil. A key with an invalid value keeps its default, and may also be listed in [Settings.Unreadable].
func Parse(profile Profile, config, params map[string]string) (*Settings, []Warning) {
	s := Defaults(profile)
	// If a policy is configured, ApplicationSets cannot override it unless enable.policy.override is also set.
	s.ApplicationSets.PolicyOverride = params["applicationsetcontroller.policy"] == ""
	s.Build.KustomizeError = duplicateKustomizeVersion(config)
	return s, slices.Concat(
		s.readAll(ConfigMapName, config, s.configKeys()),
		s.readAll(ParamsConfigMapName, params, s.paramKeys()),
	)
}

const (
	exclusionsKey = "resource.exclusions"
	inclusionsKey = "resource.inclusions"
	// progressiveSyncsKey is in argocd-cmd-params-cm.
	progressiveSyncsKey = "applicationsetcontroller.enable.progressive.syncs"
)

// EnablesProgressiveSyncs reports whether the data of argocd-cmd-params-cm turns RollingSync on in a real
// Argo CD, where it is off by default.
func EnablesProgressiveSyncs(params map[string]string) bool {
	return strings.EqualFold(params[progressiveSyncsKey], "true")
}

// duplicateKustomizeVersion returns Argo CD's error for a version that is registered under both of its keys, or "".
func duplicateKustomizeVersion(config map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(config)) {
		version, isVersion := strings.CutPrefix(key, "kustomize.version.")
		if _, hasPath := config["kustomize.path."+version]; isVersion && hasPath {
			return fmt.Sprintf("failed to add kustomize version from %q: found duplicate kustomize version: %s", key, version)
		}
	}
	return ""
}

// keyParsers holds the parsers for a ConfigMap's keys, by exact key and by prefix.
type keyParsers struct {
	exact    map[string]valueParser
	prefixed map[string]func(rest, value string) error
}

// readAll parses the keys in sorted order, so that a key such as resource.customizations.health.Pod overrides
// resource.customizations.
func (s *Settings) readAll(configMap string, data map[string]string, known keyParsers) []Warning {
	var warnings []Warning
	for _, key := range slices.Sorted(maps.Keys(data)) {
		err := known.read(key, data[key])
		if unreadable, ok := errors.AsType[unreadableError](err); ok {
			s.Unreadable = append(s.Unreadable, UnreadableKey{Key: key, Error: unreadable.Error()})
			err = fmt.Errorf("Argo CD compares no Application until this is corrected: %w", err)
		}
		if err != nil {
			warnings = append(warnings, Warning{ConfigMap: configMap, Key: key, Problem: err.Error()})
		}
	}
	return warnings
}

// read parses one key. It ignores unknown keys, most of which configure the UI, login or performance.
func (k keyParsers) read(key, value string) error {
	if read, found := k.exact[key]; found {
		return read(value)
	}
	for prefix, read := range k.prefixed { // map order does not matter: no prefix is a prefix of another
		if rest, found := strings.CutPrefix(key, prefix); found {
			return read(rest, value)
		}
	}
	return nil
}

func (s *Settings) configKeys() keyParsers {
	customKustomize := alwaysWarn("this setting is not modelled: every Application is built by the one built-in Kustomize, with kustomize.buildOptions")
	registerKustomize := func(version, value string) error {
		s.Build.KustomizeVersions = append(s.Build.KustomizeVersions, version)
		return customKustomize(version, value)
	}
	return keyParsers{
		exact: map[string]valueParser{
			"gitopsim.dev.degradeOnFailedSync":    boolValue(&s.StrictOptions.DegradeOnFailedSync),
			"gitopsim.dev.refuseUnknown":          boolValue(&s.StrictOptions.RefuseUnknown),
			"gitopsim.dev.awaitChildApplications": boolValue(&s.StrictOptions.AwaitChildApplications),
			"gitopsim.dev.retryFromDuration":      boolValue(&s.StrictOptions.RetryFromDuration),

			"application.resourceTrackingMethod": oneOf(&s.Tracking.Method, TrackByAnnotation, TrackByLabel, TrackByAnnotationAndLabel),
			"application.instanceLabelKey":       unlessEmpty(stringValue(&s.Tracking.LabelKey)),
			"installationID":                     stringValue(&s.Tracking.InstallationID),

			"timeout.reconciliation":        unlessEmpty(s.readPoll),
			"timeout.reconciliation.jitter": durationValue(&s.Timers.Jitter),
			"timeout.hard.reconciliation":   durationValue(&s.Timers.HardRefresh),

			exclusionsKey:                           requiredYAML(&s.Exclusions, "error unmarshalling excluded resources "),
			inclusionsKey:                           requiredYAML(&s.Inclusions, "error unmarshalling included resources "),
			"resource.customizations":               s.readCombinedCustomizations,
			"resource.compareoptions":               s.readCompareOptions,
			"resource.ignoreResourceUpdatesEnabled": boolValue(&s.Compare.IgnoreUpdates),
			"resource.sensitive.mask.annotations":   commaList(&s.SensitiveAnnotations),

			"kustomize.buildOptions": stringValue(&s.Build.KustomizeOptions),
			"helm.valuesFileSchemes": commaList(&s.Build.HelmValuesFileSchemes),
			"kustomize.enable":       onlyIfTrue(&s.Build.KustomizeEnabled),
			"helm.enable":            onlyIfTrue(&s.Build.HelmEnabled),
			"jsonnet.enable":         onlyIfTrue(&s.Build.JsonnetEnabled),

			"cluster.inClusterEnabled": unlessFalse(&s.InClusterEnabled),
			"globalProjects":           yamlValue(&s.GlobalProjects),

			"application.sync.impersonation.enabled": onlyModelled("false", "syncs run as the cluster's administrator"),
			"resource.respectRBAC":                   onlyModelled("", "the controller may read every kind"),
			"configManagementPlugins":                onlyModelled("", "plugins are never run"),
		},
		prefixed: map[string]func(rest, value string) error{
			"resource.customizations.": s.readSplitCustomization,
			"kustomize.buildOptions.":  customKustomize,
			"kustomize.path.":          registerKustomize,
			"kustomize.version.":       registerKustomize,
			"gitopsim.dev.": alwaysWarn("there is no such setting; the keys under gitopsim.dev. are " +
				"degradeOnFailedSync, refuseUnknown, awaitChildApplications and retryFromDuration"),
			"controller.":               wrongConfigMap,
			"applicationsetcontroller.": wrongConfigMap,
			"application.namespaces":    wrongConfigMap,
		},
	}
}

func (s *Settings) paramKeys() keyParsers {
	const sets = "applicationsetcontroller."
	return keyParsers{exact: map[string]valueParser{
		"application.namespaces": commaList(&s.ApplicationNamespaces),

		"controller.diff.server.side":                  boolValue(&s.Compare.ServerSideDiff),
		"controller.resource.health.persist":           boolValue(&s.PersistResourceHealth),
		"controller.self.heal.timeout.seconds":         secondsValue(&s.SelfHeal.Timeout),
		"controller.self.heal.backoff.timeout.seconds": secondsValue(&s.SelfHeal.Base),
		"controller.self.heal.backoff.cap.seconds":     secondsValue(&s.SelfHeal.Cap),
		"controller.self.heal.backoff.factor":          countValue(&s.SelfHeal.Factor),
		"controller.sync.timeout.seconds":              secondsValue(&s.Timers.SyncTimeout),
		"controller.sync.wave.delay.seconds":           secondsValue(&s.Timers.WaveDelay),
		"controller.repo.error.grace.period.seconds":   secondsValue(&s.Timers.RepoErrorGrace),
		"reposerver.repo.cache.expiration":             durationValue(&s.Timers.ManifestCache),

		sets + "policy":                       oneOf(&s.ApplicationSets.Policy, "sync", "create-only", "create-update", "create-delete"),
		sets + "enable.policy.override":       boolValue(&s.ApplicationSets.PolicyOverride),
		progressiveSyncsKey:                   boolValue(&s.ApplicationSets.ProgressiveSyncs),
		sets + "enable.new.git.file.globbing": boolValue(&s.ApplicationSets.NewGitFileGlobs),
		sets + "namespaces":                   commaList(&s.ApplicationSets.Namespaces),
		sets + "requeue.after":                durationValue(&s.ApplicationSets.RequeueAfter),
		sets + "global.preserved.annotations": commaList(&s.ApplicationSets.PreservedAnnotations),
		sets + "global.preserved.labels":      commaList(&s.ApplicationSets.PreservedLabels),

		sets + "dryrun":                                    onlyModelled("false", "ApplicationSets create their Applications"),
		sets + "enable.scm.providers":                      onlyModelled("true", "every generator is allowed"),
		sets + "allowed.scm.providers":                     onlyModelled("", "every provider is allowed"),
		"hydrator.enabled":                                 onlyModelled("false", "the source hydrator never runs"),
		"reposerver.allow.oob.symlinks":                    onlyModelled("false", "a symlink that leads out of the repository is always rejected"),
		"reposerver.max.combined.directory.manifests.size": onlyModelled("10M", "the limit is 10M"),
	}}
}

// onlyModelled accepts the one value that is modelled. For any other value, it warns and says what gitopsim
// does instead.
func onlyModelled(modelled, instead string) valueParser {
	return unlessEmpty(func(value string) error {
		if value == modelled {
			return nil
		}
		return errors.New("this setting is not modelled: " + instead)
	})
}

func alwaysWarn(problem string) func(rest, value string) error {
	return func(string, string) error { return errors.New(problem) }
}

func wrongConfigMap(string, string) error {
	return errors.New("this setting has no effect in " + ConfigMapName + "; move it to " + ParamsConfigMapName)
}

// readPoll parses timeout.reconciliation. It also sets the lifetime of cached refs, because Argo CD's repo
// server uses the same key for that.
func (s *Settings) readPoll(value string) error {
	if err := durationValue(&s.Timers.Poll)(value); err != nil {
		return err
	}
	if s.Timers.Poll > 0 {
		s.Timers.RefCache = s.Timers.Poll
	}
	return nil
}

func (s *Settings) readCompareOptions(value string) error {
	var options struct {
		IgnoreAggregatedRoles bool   `json:"ignoreAggregatedRoles"`
		IgnoreStatus          string `json:"ignoreResourceStatusField"`
		OnUpdates             *bool  `json:"ignoreDifferencesOnResourceUpdates"`
	}
	err := requiredYAML(&options, "failed to get compare options: ")(value)
	s.Compare.IgnoreAggregatedRoles = options.IgnoreAggregatedRoles
	s.Compare.IgnoreDifferencesOnUpdates = options.OnUpdates == nil || *options.OnUpdates
	if options.IgnoreStatus == "off" || options.IgnoreStatus == "false" { // YAML parses an unquoted off as false
		options.IgnoreStatus = string(IgnoreStatusNone)
	}
	return errors.Join(err, oneOf(&s.Compare.IgnoreStatus, IgnoreStatusAll, IgnoreStatusCRDs, IgnoreStatusNone)(options.IgnoreStatus))
}
