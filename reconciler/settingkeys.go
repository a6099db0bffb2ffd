package reconciler

import "github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"

// IsSyncSetting reports whether a key of argocd-cm or argocd-cmd-params-cm decides how apps are rendered, compared or
// synced. The keys for logins, repositories, plugins and the UI do not, and only those hold credentials.
func IsSyncSetting(configMap, key string) bool { return settings.IsSyncSetting(configMap, key) }
