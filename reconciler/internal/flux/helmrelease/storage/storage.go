// Package storage keeps the revisions of a Helm release in Secrets, in Helm's own format, so that the helm and flux
// commands can read them. Its errors are worded as Helm's are.
package storage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// ErrNotFound means that a release or one of its revisions is not stored.
var ErrNotFound = errors.New("release: not found")

// SecretType is the type of the Secrets that hold releases.
const SecretType corev1.SecretType = "helm.sh/release.v1"

const dataKey = "release"

var helmsLabels = []string{"name", "owner", "status", "version", "createdAt", "modifiedAt"}

// Storage has the revisions of the release with one name.
type Storage struct {
	Client target.Client
	// Namespace is that of the Secrets, which need not be that of the release.
	Namespace, Name string
}

// Revision is what a Secret's labels say about a revision.
type Revision struct {
	Version int
	Status  common.Status
}

// Ref returns the Secret of a revision.
func (s Storage) Ref(version int) apiserver.Ref {
	return apiserver.Ref{Kind: "Secret", Namespace: s.Namespace, Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", s.Name, version)}
}

// History lists the revisions, oldest first.
func (s Storage) History() ([]Revision, error) {
	all := apiserver.Ref{Kind: "Secret", Namespace: s.Namespace}
	if err := s.Client.Check("list", all); err != nil {
		return nil, fmt.Errorf("query: failed to query with labels: %w", err)
	}
	var history []Revision
	for _, secret := range s.Client.Select(all.GroupKind(), s.Namespace, labels.SelectorFromValidatedSet(labels.Set{"owner": "helm", "name": s.Name})) {
		if version, err := strconv.Atoi(secret.GetLabels()["version"]); err == nil && secret.GetName() == s.Ref(version).Name {
			history = append(history, Revision{version, common.Status(secret.GetLabels()["status"])})
		}
	}
	slices.SortFunc(history, func(a, b Revision) int { return cmp.Compare(a.Version, b.Version) })
	return history, nil
}

// Last returns the newest revision.
func (s Storage) Last() (Release, error) { return s.LastWith("") }

// LastWith returns the newest revision that has a status. Like Helm, it passes over a Secret that it cannot decode.
func (s Storage) LastWith(status common.Status) (Release, error) {
	history, err := s.History()
	if err != nil {
		return Release{}, err
	}
	for _, revision := range slices.Backward(history) {
		if status != "" && revision.Status != status {
			continue
		}
		if found, err := s.read(revision.Version); err == nil {
			return found, nil
		}
	}
	return Release{}, ErrNotFound
}

// Get returns one revision.
func (s Storage) Get(version int) (Release, error) {
	if err := s.Client.Check("get", s.Ref(version)); err != nil {
		return Release{}, fmt.Errorf("get: failed to get %q: %w", s.Ref(version).Name, err)
	}
	return s.read(version)
}

func (s Storage) read(version int) (Release, error) {
	secret, _ := s.Client.Get(s.Ref(version)).(*corev1.Secret)
	if secret == nil {
		return Release{}, ErrNotFound
	}
	found, err := decoded(secret.Data[dataKey])
	if err != nil {
		return Release{}, fmt.Errorf("get: failed to decode data %q: %w", secret.Name, err)
	}
	found.Labels = maps.Clone(secret.Labels)
	maps.DeleteFunc(found.Labels, func(key, _ string) bool { return slices.Contains(helmsLabels, key) })
	return found, nil
}

// Create stores a new revision.
func (s Storage) Create(r Release, now time.Time) error {
	err := s.write(s.Client.Create, r, "createdAt", now)
	if apierrors.IsAlreadyExists(err) {
		return errors.New("release: already exists")
	} else if err != nil {
		return fmt.Errorf("create: failed to create: %w", err)
	}
	return nil
}

// Update replaces a revision.
func (s Storage) Update(r Release, now time.Time) error {
	if err := s.write(s.Client.Update, r, "modifiedAt", now); err != nil {
		return fmt.Errorf("update: failed to update: %w", err)
	}
	return nil
}

func (s Storage) write(send func(apiserver.Object) (apiserver.Object, error), r Release, timeLabel string, now time.Time) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	_, err = send(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: s.Ref(r.Version).Name,
			Labels: labels.Merge(r.Labels, labels.Set{
				"name": s.Name, "owner": "helm", "status": r.Info.Status.String(), "version": strconv.Itoa(r.Version),
				timeLabel: strconv.FormatInt(now.Unix(), 10),
			}),
		},
		Type: SecretType,
		Data: map[string][]byte{dataKey: data},
	})
	return err
}

// Delete removes a revision.
func (s Storage) Delete(version int) error {
	return s.Client.Delete(s.Ref(version), metav1.DeleteOptions{})
}

// Excess returns the oldest revisions, which must go so that at most maxHistory remain after one more is added. It
// spares the newest deployed revision. A maxHistory of 0 means no limit.
func Excess(history []Revision, maxHistory int) []Revision {
	if maxHistory <= 0 || len(history) < maxHistory {
		return nil
	}
	candidates := slices.Clone(history)
	for i, revision := range slices.Backward(history) {
		if revision.Status == common.StatusDeployed {
			candidates = slices.Delete(candidates, i, i+1)
			break
		}
	}
	return candidates[:min(len(candidates), len(history)-maxHistory+1)]
}
