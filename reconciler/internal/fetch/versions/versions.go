// Package versions picks a tag or chart version by a semantic version constraint.
package versions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// IsExact reports whether a revision is one version rather than a range.
func IsExact(revision string) bool {
	_, err := semver.NewVersion(revision)
	return err == nil
}

// IsRange reports whether a revision is a constraint that several versions may meet.
func IsRange(revision string) bool {
	_, err := semver.NewConstraint(revision)
	return err == nil && !IsExact(revision)
}

// Best returns the highest of the tags that begin with a prefix and then meet a
// constraint. An exact version is returned whether or not it is among them.
func Best(revision, prefix string, tags []string) (string, error) {
	if IsExact(revision) {
		return prefix + revision, nil
	}
	constraint, err := semver.NewConstraint(revision)
	if err != nil {
		if prefix == "" && slices.Contains(tags, revision) {
			return revision, nil
		}
		return "", fmt.Errorf("failed to determine semver constraint: %w", err)
	}
	return Highest(constraint, prefix, tags)
}

// Highest returns the highest of the tags that begin with a prefix and then meet a constraint.
func Highest(constraint *semver.Constraints, prefix string, tags []string) (string, error) {
	var best *semver.Version
	candidates := 0
	for _, tag := range tags {
		rest, ok := strings.CutPrefix(tag, prefix)
		if !ok {
			continue
		}
		candidates++
		if v, err := semver.NewVersion(rest); err == nil && constraint.Check(v) && (best == nil || v.GreaterThan(best)) {
			best = v
		}
	}
	if best == nil {
		return "", fmt.Errorf("version matching constraint not found in %d tags", candidates)
	}
	return prefix + best.Original(), nil
}
