package ssa

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
)

// Entry is an object in an inventory.
type Entry struct {
	Ref     apiserver.Ref `json:"ref"`
	Version string        `json:"version"`
}

// APIVersion returns the entry's group and version.
func (e Entry) APIVersion() string {
	return schema.GroupVersion{Group: e.Ref.Group, Version: e.Version}.String()
}

// ID returns the id that an inventory has for an object: "shop_web_apps_Deployment".
func ID(ref apiserver.Ref) string {
	if ref.Group == rbacv1.GroupName {
		ref.Name = strings.ReplaceAll(ref.Name, ":", "__")
	}
	return ref.Namespace + "_" + ref.Name + "_" + ref.Group + "_" + ref.Kind
}

// ParseID is the inverse of [ID]. Only the name can contain an underscore.
func ParseID(id string) (ref apiserver.Ref, ok bool) {
	parts := strings.Split(id, "_")
	if len(parts) < 4 {
		return ref, false
	}
	last := len(parts) - 1
	name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
	return apiserver.Ref{Namespace: parts[0], Name: name, Group: parts[last-1], Kind: parts[last]}, true
}

// Action is what was done with an object.
type Action string

// The actions.
const (
	Created    Action = "created"
	Configured Action = "configured"
	Unchanged  Action = "unchanged"
	Deleted    Action = "deleted"
	Skipped    Action = "skipped"
)

// Change is the outcome for one object.
type Change struct {
	Entry
	Action Action `json:"action"`
}

// Changes is a list of outcomes, in the order in which the objects were handled.
type Changes []Change

// Without returns the changes that have none of the given actions.
func (c Changes) Without(actions ...Action) Changes {
	return slices.DeleteFunc(slices.Clone(c), func(change Change) bool { return slices.Contains(actions, change.Action) })
}

// Refs returns the objects.
func (c Changes) Refs() []apiserver.Ref {
	refs := make([]apiserver.Ref, len(c))
	for i, change := range c {
		refs[i] = change.Ref
	}
	return refs
}

// String returns a line such as "Deployment/shop/web created" for each change.
func (c Changes) String() string {
	lines := make([]string, len(c))
	for i, change := range c {
		lines[i] = health.Name(change.Ref) + " " + string(change.Action)
	}
	return strings.Join(lines, "\n")
}
