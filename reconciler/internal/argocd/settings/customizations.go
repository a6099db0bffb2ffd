package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AllKinds is the key of the customization that applies to every kind.
const AllKinds = "*/*"

// Customization holds the resource.customizations settings for the kinds that match its key.
type Customization struct {
	// Key is "group/Kind", or "Kind" in the core group. Either part may be a glob.
	Key               string
	HealthLua         string
	UseOpenLibs       bool
	IgnoreDifferences IgnoreRules
	IgnoreUpdates     IgnoreRules
	KnownTypeFields   []KnownTypeField
}

// IgnoreRules selects the fields to ignore.
type IgnoreRules struct {
	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

// GroupKind splits the key. Both parts may be globs.
func (c Customization) GroupKind() schema.GroupKind {
	if group, kind, found := strings.Cut(c.Key, "/"); found {
		return schema.GroupKind{Group: group, Kind: kind}
	}
	return schema.GroupKind{Kind: c.Key}
}

// customize applies change to the customization with the given key, after adding it if it is missing.
func (s *Settings) customize(key string, change func(*Customization) error) error {
	at, found := slices.BinarySearchFunc(s.Customizations, key, func(c Customization, key string) int {
		return strings.Compare(c.Key, key)
	})
	if !found {
		s.Customizations = slices.Insert(s.Customizations, at, Customization{Key: key})
	}
	return change(&s.Customizations[at])
}

// readSplitCustomization parses a key of the form resource.customizations.TYPE.GROUP_KIND. name is the part
// after "resource.customizations.".
func (s *Settings) readSplitCustomization(name, value string) error {
	customizationType, kinds, hasKinds := strings.Cut(name, ".")
	if !hasKinds {
		return errors.New("the key is ignored, because it does not end in .<type>.<group_kind> or .<type>.<kind>")
	}
	if kinds == "" || strings.Count(kinds, "_") > 1 {
		return unreadableError{fmt.Errorf("group kind should be in format `resource.customizations.<type>.<group_kind>` or resource.customizations.<type>.<kind>`, got group kind: '%s'", kinds)}
	}
	key := strings.Replace(kinds, "_", "/", 1)
	if key == "all" {
		key = AllKinds
	}
	return s.customize(key, func(c *Customization) error {
		switch customizationType {
		case "health":
			return stringValue(&c.HealthLua)(value)
		case "useOpenLibs":
			var err error
			if c.UseOpenLibs, err = strconv.ParseBool(value); err != nil {
				return unreadableError{err}
			}
			return nil
		case "ignoreDifferences":
			return requiredYAML(&c.IgnoreDifferences, "")(value)
		case "ignoreResourceUpdates":
			return requiredYAML(&c.IgnoreUpdates, "")(value)
		case "knownTypeFields":
			err := requiredYAML(&c.KnownTypeFields, "")(value)
			return errors.Join(err, checkKnownTypes(c.KnownTypeFields))
		case "actions":
			return nil // actions run only on request, so they do not affect the simulation
		}
		return unreadableError{fmt.Errorf("resource customization type %s not supported", customizationType)}
	})
}

// combinedCustomization is an entry in the value of the key resource.customizations. Only this form allows a
// wildcard in the group or kind.
type combinedCustomization struct {
	HealthLua         string           `json:"health.lua"`
	UseOpenLibs       bool             `json:"health.lua.useOpenLibs"`
	Actions           string           `json:"actions"`
	IgnoreDifferences string           `json:"ignoreDifferences"`
	IgnoreUpdates     string           `json:"ignoreResourceUpdates"`
	KnownTypeFields   []KnownTypeField `json:"knownTypeFields"`
}

func (s *Settings) readCombinedCustomizations(value string) error {
	var entries map[string]combinedCustomization
	problems := []error{requiredYAML(&entries, "")(value)}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[key]
		err := s.customize(key, func(c *Customization) error {
			c.HealthLua, c.UseOpenLibs, c.KnownTypeFields = entry.HealthLua, entry.UseOpenLibs, entry.KnownTypeFields
			err := requiredYAML(&c.IgnoreDifferences, "")(entry.IgnoreDifferences)
			if entry.IgnoreUpdates != "" {
				err = errors.Join(err, requiredYAML(&c.IgnoreUpdates, "")(entry.IgnoreUpdates))
			}
			return errors.Join(err, checkKnownTypes(c.KnownTypeFields))
		})
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", key, err))
		}
	}
	return errors.Join(problems...)
}
