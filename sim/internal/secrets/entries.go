// Package secrets keeps the values of Secrets out of what gitopsim prints. A [Collector] learns the values, and
// its [Masker] hides them in messages, manifests and journal entries. Nothing that is stored is changed.
package secrets

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/store"
)

const (
	entriesTable = "secret-entries"
	// MaxRemembered is how many distinct entries of Secrets a world remembers.
	MaxRemembered = 100_000
	// MinDistinctive is the length from which a Secret's value is replaced wherever it appears. A shorter value is
	// too likely to appear by chance.
	MinDistinctive = 6
	// MinPartLength is the length from which a credential counts as a part of a Secret's value that contains it.
	MinPartLength = 4
)

var (
	// PasswordKey matches a key whose value is a password.
	PasswordKey = regexp.MustCompile(`(?i)(pass|passwd|password|passphrase|pwd|token)(\.txt)?$`)
	// Boolean matches the words that YAML reads as true or false.
	Boolean = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off)$`)
	// PasswordInURL matches the user and the password of a URL. The password is the second group.
	PasswordInURL = regexp.MustCompile(`(://[^/@\s:]*:)([^/@\s${}]+)@`)
)

// IsSetting reports whether a key of Argo CD's repository and cluster Secrets holds no credential.
func IsSetting(key string) bool {
	return slices.Contains([]string{
		"name", "url", "server", "type", "project", "namespaces", "clusterResources", "shard",
		"enableOCI", "insecure", "insecureIgnoreHostKey", "insecureOCIForceHttp",
	}, key)
}

// Entry is one key of a Secret, with its value.
type Entry struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
	// Setting is true in a Secret of Argo CD's, for a key for which [IsSetting] is.
	Setting bool `json:"setting,omitempty"`
}

// EntriesOf returns the entries of a stored Secret in the order of their keys, and nothing for any other object.
func EntriesOf(object apiserver.Object) (entries []Entry) {
	if secret, ok := object.(*corev1.Secret); ok && !isFluxRelease(secret) {
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			entries = append(entries, Entry{Key: key, Value: secret.Data[key], Setting: isOfArgoCD(secret) && IsSetting(key)})
		}
	}
	return entries
}

// isFluxRelease reports whether a Secret is one in which helm-controller stores a release. Its one value is large
// and compressed, and whatever is secret in it comes from other Secrets or from the HelmRelease's values.
func isFluxRelease(secret *corev1.Secret) bool {
	return secret.Type == "helm.sh/release.v1" &&
		slices.ContainsFunc(secret.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "helm-controller" })
}

func isOfArgoCD(secret apiserver.Object) bool { return secret.GetLabels()[api.LabelSecretType] != "" }

// Remember stores the entries of a Secret, and ignores any other object. A password in an old commit's
// values.yaml can be recognized only by the Secret that was rendered from it, which may have changed since.
func Remember(s *store.Store, object apiserver.Object) {
	for _, entry := range EntriesOf(object) {
		table := store.RecordsIn[Entry](s, entriesTable)
		name := fmt.Sprintf("%x/%t", sha256.Sum256(entry.Value), entry.Setting)
		if _, known := table.Get(entry.Key, name); !known && table.Len() <= MaxRemembered {
			table.Put(entry.Key, name, entry)
		}
	}
}

// Remembered returns the entries that [Remember] has stored.
func Remembered(view *store.View) store.Records[Entry] {
	return store.RecordsAt[Entry](view, entriesTable)
}
