package reconciler

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// installation parses Argo CD's own ConfigMaps and Secrets, and keeps the result until one of them changes.
type installation struct {
	home    apiserver.Reader
	profile settings.Profile
	checks  *health.Folder
	// Config describes optInProgressiveSyncs.
	optInProgressiveSyncs bool
	hasStandIn            func(schema.GroupKind) bool

	settings    *settings.Settings
	credentials *source.Credentials
}

func configMapRef(name string) apiserver.Ref {
	return apiserver.Ref{Kind: "ConfigMap", Namespace: api.Namespace, Name: name}
}

func (i *installation) configMap(name string) *corev1.ConfigMap {
	configMap, _ := i.home.Get(configMapRef(name)).(*corev1.ConfigMap)
	return configMap
}

func (i *installation) data(name string) map[string]string {
	if configMap := i.configMap(name); configMap != nil {
		return configMap.Data
	}
	return nil
}

// Settings returns the profile's defaults, overridden by the ConfigMaps.
func (i *installation) Settings() *settings.Settings {
	if i.settings == nil {
		i.settings, _ = settings.Parse(i.profile, i.data(settings.ConfigMapName), i.data(settings.ParamsConfigMapName))
		if i.optInProgressiveSyncs {
			i.settings.ApplicationSets.ProgressiveSyncs = settings.EnablesProgressiveSyncs(i.data(settings.ParamsConfigMapName))
		}
	}
	return i.settings
}

// Credentials returns the credentials in the repository Secrets.
func (i *installation) Credentials() source.Credentials {
	if i.credentials == nil {
		var secrets []*corev1.Secret
		for _, object := range i.home.List(schema.GroupKind{Kind: "Secret"}, api.Namespace) {
			secrets = append(secrets, object.(*corev1.Secret))
		}
		i.credentials = new(source.ParseCredentials(secrets, i.configMap(source.KnownHostsConfigMap), i.configMap(source.TLSCertsConfigMap)))
	}
	return *i.credentials
}

// Health returns the current health checks.
func (i *installation) Health() health.Checker {
	return health.Checker{Settings: i.Settings(), Folder: i.checks, HasStandIn: i.hasStandIn}
}

// observe drops whatever a change in the home cluster makes stale. It reports whether the settings have changed.
func (i *installation) observe(ref apiserver.Ref) bool {
	if ref.Namespace != api.Namespace || ref.Group != "" || ref.Kind != "ConfigMap" && ref.Kind != "Secret" {
		return false
	}
	i.credentials = nil
	if ref != configMapRef(settings.ConfigMapName) && ref != configMapRef(settings.ParamsConfigMapName) {
		return false
	}
	i.settings = nil
	return true
}

// reportIgnoredSettings gives a notice for each setting that has no effect in the simulation.
func (i *installation) reportIgnoredSettings(host Host) {
	_, configWarnings := settings.Parse(i.profile, i.data(settings.ConfigMapName), nil)
	for _, warning := range configWarnings {
		host.Notice(configMapRef(settings.ConfigMapName), warning.String())
	}
	_, paramsWarnings := settings.Parse(i.profile, nil, i.data(settings.ParamsConfigMapName))
	for _, warning := range paramsWarnings {
		host.Notice(configMapRef(settings.ParamsConfigMapName), warning.String())
	}
}
