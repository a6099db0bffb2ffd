package settings

import "strings"

// IsSyncSetting reports whether [Parse] reads a key of a ConfigMap. It leaves out plugins and actions, which are
// never run.
func IsSyncSetting(configMap, key string) bool {
	known := new(Settings).configKeys()
	if configMap == ParamsConfigMapName {
		known = new(Settings).paramKeys()
	}
	if key == "configManagementPlugins" || strings.HasPrefix(key, "resource.customizations.actions.") {
		return false
	}
	for prefix := range known.prefixed {
		if strings.HasPrefix(key, prefix) && (strings.HasPrefix(prefix, "resource.") || strings.HasPrefix(prefix, "kustomize.")) {
			return true
		}
	}
	return known.exact[key] != nil
}
