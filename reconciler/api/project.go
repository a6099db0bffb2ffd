package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AppProject limits the sources, destinations, kinds and sync times of its Applications.
type AppProject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   AppProjectSpec   `json:"spec"`
	Status AppProjectStatus `json:"status,omitzero"`
}

// GroupVersionKind implements [Resource].
func (*AppProject) GroupVersionKind() schema.GroupVersionKind {
	return AppProjectKind.WithVersion(Version)
}

// AppProjectSpec holds a project's rules.
type AppProjectSpec struct {
	SourceRepos                []string                 `json:"sourceRepos,omitempty"`
	Destinations               []ApplicationDestination `json:"destinations,omitempty"`
	Description                string                   `json:"description,omitempty" maxLength:"255"`
	Roles                      []ProjectRole            `json:"roles,omitempty"`
	ClusterResourceWhitelist   []ClusterResourceRule    `json:"clusterResourceWhitelist,omitempty"`
	ClusterResourceBlacklist   []ClusterResourceRule    `json:"clusterResourceBlacklist,omitempty"`
	NamespaceResourceWhitelist []metav1.GroupKind       `json:"namespaceResourceWhitelist,omitempty"`
	NamespaceResourceBlacklist []metav1.GroupKind       `json:"namespaceResourceBlacklist,omitempty"`
	OrphanedResources          *OrphanedResources       `json:"orphanedResources,omitempty"`
	SyncWindows                []SyncWindow             `json:"syncWindows,omitempty"`
	SignatureKeys              []SignatureKey           `json:"signatureKeys,omitempty"`
	// SourceNamespaces lists the namespaces, besides Argo CD's own, whose Applications may use the project.
	SourceNamespaces                []string                    `json:"sourceNamespaces,omitempty"`
	PermitOnlyProjectScopedClusters bool                        `json:"permitOnlyProjectScopedClusters,omitempty"`
	DestinationServiceAccounts      []DestinationServiceAccount `json:"destinationServiceAccounts,omitempty"`
	SourceIntegrity                 *SourceIntegrity            `json:"sourceIntegrity,omitempty"`
}

// ClusterResourceRule matches cluster-scoped objects by globs. Without a name it matches the whole kind.
type ClusterResourceRule struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name,omitempty"`
}

// OrphanedResources enables monitoring of destination namespaces for objects that belong to no Application.
type OrphanedResources struct {
	Warn   *bool                 `json:"warn,omitempty"`
	Ignore []OrphanedResourceKey `json:"ignore,omitempty"`
}

// OrphanedResourceKey holds globs for objects that are never reported as orphans.
type OrphanedResourceKey struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind,omitempty"`
	Name  string `json:"name,omitempty"`
}

// WindowKind says whether a window allows or denies syncs.
type WindowKind string

// The kinds of window.
const (
	WindowAllow WindowKind = "allow"
	WindowDeny  WindowKind = "deny"
)

// SyncWindow is a recurring span of time in which syncs are allowed or denied.
type SyncWindow struct {
	Kind         WindowKind `json:"kind,omitempty"`
	Schedule     string     `json:"schedule,omitempty"`
	Duration     string     `json:"duration,omitempty"`
	Applications []string   `json:"applications,omitempty"`
	Namespaces   []string   `json:"namespaces,omitempty"`
	Clusters     []string   `json:"clusters,omitempty"`
	// ManualSync lets manual syncs run even when the window blocks automated ones.
	ManualSync bool   `json:"manualSync,omitempty"`
	TimeZone   string `json:"timeZone,omitempty"`
	// AndOperator requires every non-empty list (applications, namespaces, clusters) to match. By default one
	// match is enough.
	AndOperator bool   `json:"andOperator,omitempty"`
	Description string `json:"description,omitempty"`
	// SyncOverrun lets a sync finish if it was permitted when it started.
	SyncOverrun bool `json:"syncOverrun,omitempty"`
}

// ProjectRole grants access through Argo CD's own API.
type ProjectRole struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	Policies    []string   `json:"policies,omitempty"`
	JWTTokens   []JWTToken `json:"jwtTokens,omitempty"`
	Groups      []string   `json:"groups,omitempty"`
}

// JWTToken records a token issued for a role.
type JWTToken struct {
	IssuedAt  int64  `json:"iat"`
	ExpiresAt int64  `json:"exp,omitempty"`
	ID        string `json:"id,omitempty"`
}

// SignatureKey is a GnuPG key that commits must be signed with.
type SignatureKey struct {
	KeyID string `json:"keyID"`
}

// DestinationServiceAccount is the service account that a sync to a destination impersonates.
type DestinationServiceAccount struct {
	Server                string `json:"server"`
	Namespace             string `json:"namespace,omitempty"`
	DefaultServiceAccount string `json:"defaultServiceAccount"`
}

// SourceIntegrity requires sources to be signed.
type SourceIntegrity struct {
	Git *GitIntegrity `json:"git"`
}

// GitIntegrity holds the signing policies for git repositories.
type GitIntegrity struct {
	Policies []GitIntegrityPolicy `json:"policies"`
}

// GitIntegrityPolicy says how commits in the matching repositories must be signed.
type GitIntegrityPolicy struct {
	Repos []GitIntegrityRepo `json:"repos"`
	GPG   *GPGPolicy         `json:"gpg"`
}

// GitIntegrityRepo is a glob over repository URLs.
type GitIntegrityRepo struct {
	URL string `json:"url"`
}

// GPGPolicy says which commits are verified, and against which keys.
type GPGPolicy struct {
	Mode string   `json:"mode"`
	Keys []string `json:"keys"`
}

// AppProjectStatus lists the tokens that have been issued.
type AppProjectStatus struct {
	JWTTokensByRole map[string]JWTTokens `json:"jwtTokensByRole,omitempty"`
}

// JWTTokens are the tokens of one role.
type JWTTokens struct {
	Items []JWTToken `json:"items,omitempty"`
}
