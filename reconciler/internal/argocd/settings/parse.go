package settings

import (
	"errors"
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
// nil. A key with an invalid value keeps its default.
func Parse(profile Profile, config, params map[string]string) (*Settings, []Warning) {
	s := Defaults(profile)
	// If a policy is configured, ApplicationSets cannot override it unless enable.policy.override is also set.
	s.Sets.PolicyOverride = params["applicationsetcontroller.policy"] == ""
	return s, slices.Concat(
		readAll(ConfigMapName, config, s.configKeys()),
		readAll(ParamsName, params, s.paramKeys()),
	)
}

// keyParsers holds the parsers for a ConfigMap's keys, by exact key and by prefix.
type keys struct {
	exact    map[string]reader
	prefixed map[string]func(rest, value string) error
}

// readAll parses the keys in sorted order, so that a key such as resource.customizations.health.Pod overrides
// resource.customizations.
func readAll(configMap string, data map[string]string, known keys) []Warning {
	var warnings []Warning
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if err := known.read(key, data[key]); err != nil {
			warnings = append(warnings, Warning{ConfigMap: configMap, Key: key, Problem: err.Error()})
		}
	}
	return warnings
}

// read parses one key. It ignores unknown keys, most of which configure the UI, login or performance.
func (k keys) read(key, value string) error {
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

func (s *Settings) configKeys() keys {
	oneKustomize := refuse("this setting is not modelled: every Application is built by the one built-in Kustomize, with kustomize.buildOptions")
	return keys{
		exact: map[string]reader{
			"gitopsim.dev.degradeOnFailedSync":    boolean(&s.Rigour.DegradeOnFailedSync),
			"gitopsim.dev.refuseUnknown":          boolean(&s.Rigour.RefuseUnknown),
			"gitopsim.dev.awaitChildApplications": boolean(&s.Rigour.AwaitChildApplications),
			"gitopsim.dev.retryFromDuration":      boolean(&s.Rigour.RetryFromDuration),

			"application.resourceTrackingMethod": oneOf(&s.Tracking.Method, TrackByAnnotation, TrackByLabel, TrackByAnnotationAndLabel),
			"application.instanceLabelKey":       unlessEmpty(text(&s.Tracking.LabelKey)),
			"installationID":                     text(&s.Tracking.InstallationID),

			"timeout.reconciliation":        unlessEmpty(s.readPoll),
			"timeout.reconciliation.jitter": duration(&s.Timers.Jitter),
			"timeout.hard.reconciliation":   duration(&s.Timers.HardRefresh),

			"resource.exclusions":                   document(&s.Exclusions),
			"resource.inclusions":                   document(&s.Inclusions),
			"resource.customizations":               s.readCombinedCustomizations,
			"resource.compareoptions":               s.readCompareOptions,
			"resource.ignoreResourceUpdatesEnabled": boolean(&s.Compare.IgnoreUpdates),
			"resource.sensitive.mask.annotations":   commaList(&s.SensitiveAnnotations),

			"kustomize.buildOptions": text(&s.Build.KustomizeOptions),
			"helm.valuesFileSchemes": commaList(&s.Build.HelmValuesFileSchemes),
			"kustomize.enable":       boolean(&s.Build.KustomizeEnabled),
			"helm.enable":            boolean(&s.Build.HelmEnabled),
			"jsonnet.enable":         boolean(&s.Build.JsonnetEnabled),

			"cluster.inClusterEnabled": boolean(&s.InClusterEnabled),
			"globalProjects":           document(&s.GlobalProjects),

			"application.sync.impersonation.enabled": only("false", "syncs run as the cluster's administrator"),
			"resource.respectRBAC":                   only("", "the controller may read every kind"),
			"configManagementPlugins":                only("", "plugins are never run"),
		},
		prefixed: map[string]func(rest, value string) error{
			"resource.customizations.": s.readSplitCustomization,
			"kustomize.buildOptions.":  oneKustomize,
			"kustomize.path.":          oneKustomize,
			"kustomize.version.":       oneKustomize,
			"gitopsim.dev.": refuse("there is no such setting; the keys under gitopsim.dev. are " +
				"degradeOnFailedSync, refuseUnknown, awaitChildApplications and retryFromDuration"),
			"controller.":               misplaced,
			"applicationsetcontroller.": misplaced,
			"application.namespaces":    misplaced,
		},
	}
}

func (s *Settings) paramKeys() keys {
	const sets = "applicationsetcontroller."
	return keys{exact: map[string]reader{
		"application.namespaces": commaList(&s.ApplicationNamespaces),

		"controller.diff.server.side":                  boolean(&s.Compare.ServerSideDiff),
		"controller.resource.health.persist":           boolean(&s.PersistResourceHealth),
		"controller.self.heal.timeout.seconds":         seconds(&s.SelfHeal.Timeout),
		"controller.self.heal.backoff.timeout.seconds": seconds(&s.SelfHeal.Base),
		"controller.self.heal.backoff.cap.seconds":     seconds(&s.SelfHeal.Cap),
		"controller.self.heal.backoff.factor":          count(&s.SelfHeal.Factor),
		"controller.sync.timeout.seconds":              seconds(&s.Timers.SyncTimeout),
		"controller.sync.wave.delay.seconds":           seconds(&s.Timers.WaveDelay),
		"controller.repo.error.grace.period.seconds":   seconds(&s.Timers.RepoErrorGrace),
		"reposerver.repo.cache.expiration":             duration(&s.Timers.ManifestCache),

		sets + "policy":                       oneOf(&s.Sets.Policy, "sync", "create-only", "create-update", "create-delete"),
		sets + "enable.policy.override":       boolean(&s.Sets.PolicyOverride),
		sets + "enable.progressive.syncs":     boolean(&s.Sets.ProgressiveSyncs),
		sets + "enable.new.git.file.globbing": boolean(&s.Sets.NewGitFileGlobs),
		sets + "namespaces":                   commaList(&s.Sets.Namespaces),
		sets + "requeue.after":                duration(&s.Sets.RequeueAfter),
		sets + "global.preserved.annotations": commaList(&s.Sets.PreservedAnnotations),
		sets + "global.preserved.labels":      commaList(&s.Sets.PreservedLabels),

		sets + "dryrun":                                    only("false", "ApplicationSets create their Applications"),
		sets + "enable.scm.providers":                      only("true", "every generator is allowed"),
		sets + "allowed.scm.providers":                     only("", "every provider is allowed"),
		"hydrator.enabled":                                 only("false", "the source hydrator never runs"),
		"reposerver.allow.oob.symlinks":                    only("false", "a symlink that leads out of the repository is always rejected"),
		"reposerver.max.combined.directory.manifests.size": only("10M", "the limit is 10M"),
	}}
}

// onlyModelled accepts the one value that is modelled. For any other value, it warns and says what gitopsim
// does instead.
func only(modelled, instead string) reader {
	return unlessEmpty(func(value string) error {
		if value == modelled {
			return nil
		}
		return errors.New("this setting is not modelled: " + instead)
	})
}

func refuse(problem string) func(rest, value string) error {
	return func(string, string) error { return errors.New(problem) }
}

func misplaced(string, string) error {
	return errors.New("this setting has no effect in " + ConfigMapName + "; move it to " + ParamsName)
}

// readPoll parses timeout.reconciliation. It also sets the lifetime of cached refs, because Argo CD's repo
// server uses the same key for that.
func (s *Settings) readPoll(value string) error {
	if err := duration(&s.Timers.Poll)(value); err != nil {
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
	err := document(&options)(value)
	s.Compare.IgnoreAggregatedRoles = options.IgnoreAggregatedRoles
	s.Compare.IgnoreDifferencesOnUpdates = options.OnUpdates == nil || *options.OnUpdates
	if options.IgnoreStatus == "off" || options.IgnoreStatus == "false" { // YAML parses an unquoted off as false
		options.IgnoreStatus = string(StatusOfNone)
	}
	return errors.Join(err, oneOf(&s.Compare.IgnoreStatus, StatusOfAll, StatusOfCRDs, StatusOfNone)(options.IgnoreStatus))
}
