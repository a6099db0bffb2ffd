package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AppProject limits what its Applications may deploy, from where, to where and when.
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
	// SourceNamespaces are the namespaces, besides Argo CD's, whose Applications may use the project.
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

// OrphanedResources watches destination namespaces for objects that no Application owns.
type OrphanedResources struct {
	Warn   *bool                 `json:"warn,omitempty"`
	Ignore []OrphanedResourceKey `json:"ignore,omitempty"`
}

// OrphanedResourceKey matches, by globs, objects that never count as orphans.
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
	// ManualSync exempts manual syncs.
	ManualSync bool   `json:"manualSync,omitempty"`
	TimeZone   string `json:"timeZone,omitempty"`
	// AndOperator needs all of the lists that are given to match, not just one.
	AndOperator bool   `json:"andOperator,omitempty"`
	Description string `json:"description,omitempty"`
	// SyncOverrun lets a sync that began while permitted run to its end.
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

// DestinationServiceAccount is whom a sync to a destination impersonates.
type DestinationServiceAccount struct {
	Server                string `json:"server"`
	Namespace             string `json:"namespace,omitempty"`
	DefaultServiceAccount string `json:"defaultServiceAccount"`
}

// SourceIntegrity demands signed sources.
type SourceIntegrity struct {
	Git *GitIntegrity `json:"git"`
}

// GitIntegrity holds the signing policies for git repositories.
type GitIntegrity struct {
	Policies []GitIntegrityPolicy `json:"policies"`
}

// GitIntegrityPolicy says how some repositories must be signed.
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
