package settings

import "time"

// Defaults returns a profile's settings when nothing is configured.
func Defaults(profile Profile) *Settings {
	s := &Settings{
		Tracking: Tracking{Method: TrackByAnnotation, LabelKey: "app.kubernetes.io/instance"},
		Timers: Timers{
			Poll: 2 * time.Minute, Jitter: time.Minute, WaveDelay: 2 * time.Second,
			RepoErrorGrace: 3 * time.Minute, RefCache: 3 * time.Minute, ManifestCache: 24 * time.Hour,
		},
		SelfHeal: SelfHeal{Base: 2 * time.Second, Factor: 3, Cap: 5 * time.Minute},
		Compare:  Compare{IgnoreStatus: IgnoreStatusAll, IgnoreUpdates: true, IgnoreDifferencesOnUpdates: true},
		Build: Build{
			HelmValuesFileSchemes: []string{"https", "http"},
			HelmEnabled:           true, KustomizeEnabled: true, JsonnetEnabled: true,
		},
		ApplicationSets:  ApplicationSets{Policy: "sync", PolicyOverride: true, ProgressiveSyncs: true, RequeueAfter: 3 * time.Minute},
		Customizations:   stockCustomizations(),
		Exclusions:       stockExclusions(),
		InClusterEnabled: true,
	}
	if profile != Stock {
		s.Tracking.Method = TrackByAnnotationAndLabel
		s.StrictOptions = StrictOptions{DegradeOnFailedSync: true, RefuseUnknown: true, AwaitChildApplications: true, RetryFromDuration: true}
	}
	return s
}

// stockExclusions returns the resource.exclusions of the argocd-cm that Argo CD ships.
func stockExclusions() []ResourceFilter {
	return []ResourceFilter{
		{APIGroups: Patterns{"", "discovery.k8s.io"}, Kinds: []string{"Endpoints", "EndpointSlice"}},
		{APIGroups: Patterns{"authentication.k8s.io", "authorization.k8s.io"}, Kinds: []string{
			"TokenReview", "SelfSubjectReview", "SelfSubjectRulesReview",
			"SubjectAccessReview", "LocalSubjectAccessReview", "SelfSubjectAccessReview",
		}},
		{APIGroups: Patterns{"certificates.k8s.io"}, Kinds: []string{"CertificateSigningRequest"}},
		{APIGroups: Patterns{"cert-manager.io"}, Kinds: []string{"CertificateRequest"}},
		{APIGroups: Patterns{"cilium.io"}, Kinds: []string{"CiliumIdentity", "CiliumEndpoint", "CiliumEndpointSlice"}},
		{APIGroups: Patterns{"kyverno.io", "reports.kyverno.io", "wgpolicyk8s.io"}, Kinds: []string{
			"UpdateRequest", "PolicyReport", "ClusterPolicyReport", "EphemeralReport", "ClusterEphemeralReport",
			"AdmissionReport", "ClusterAdmissionReport", "BackgroundScanReport", "ClusterBackgroundScanReport",
		}},
	}
}

// stockCustomizations returns the ignoreResourceUpdates of the argocd-cm that Argo CD ships, sorted by key.
func stockCustomizations() []Customization {
	const (
		annotation = "/metadata/annotations/"
		notified   = annotation + "notified.notifications.argoproj.io"
		autoscaler = annotation + "autoscaling.alpha.kubernetes.io~1"
		deployment = annotation + "deployment.kubernetes.io~1"
		argo       = annotation + "argocd.argoproj.io~1"
	)
	ignoreUpdates := func(key string, pointers ...string) Customization {
		return Customization{Key: key, IgnoreUpdates: IgnoreRules{JSONPointers: pointers}}
	}
	return []Customization{
		ignoreUpdates(AllKinds, "/status"),
		ignoreUpdates("ConfigMap", annotation+"cluster-autoscaler.kubernetes.io~1last-updated", annotation+"control-plane.alpha.kubernetes.io~1leader"),
		ignoreUpdates("Endpoints", "/metadata", "/subsets"),
		ignoreUpdates("apps/ReplicaSet", deployment+"desired-replicas", deployment+"max-replicas", annotation+"rollout.argoproj.io~1desired-replicas"),
		ignoreUpdates("argoproj.io/Application", notified, argo+"refresh", argo+"hydrate", "/operation"),
		ignoreUpdates("argoproj.io/Rollout", notified),
		ignoreUpdates("autoscaling/HorizontalPodAutoscaler", autoscaler+"behavior", autoscaler+"conditions", autoscaler+"metrics", autoscaler+"current-metrics"),
		ignoreUpdates("discovery.k8s.io/EndpointSlice", "/metadata", "/endpoints", "/ports"),
	}
}
