// Package versions picks a tag or chart version by a semantic version constraint.
package versions

import (
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// IsExact reports whether a revision is a single semantic version. A short form such as "1.2" counts as one.
func IsExact(revision string) bool {
	_, err := semver.NewVersion(revision)
	return err == nil
}

// IsRange reports whether a revision is a constraint that several versions may meet.
func IsRange(revision string) bool {
	_, err := semver.NewConstraint(revision)
	return err == nil && !IsExact(revision)
}

// Highest returns the highest tag that consists of the prefix and a version that meets the constraint.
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
		return "", &fetch.Error{Failure: fetch.NoMatchingVersion, Subject: strconv.Itoa(candidates)}
	}
	return prefix + best.Original(), nil
}
