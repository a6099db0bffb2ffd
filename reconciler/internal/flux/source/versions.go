package source

import (
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// parseVersion accepts a version with all three numbers, and an optional "v" before them.
func parseVersion(text string) (*semver.Version, error) {
	return semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
}

// highestVersion returns the highest of the tags that meets a constraint. Among those that differ only in their build
// metadata, it takes the last.
func highestVersion(constraint *semver.Constraints, tags []string) (string, error) {
	var best *semver.Version
	var bestTag string
	for _, tag := range tags {
		if version, err := parseVersion(tag); err == nil && constraint.Check(version) && (best == nil || !version.LessThan(best)) {
			best, bestTag = version, tag
		}
	}
	if best == nil {
		return "", &fetch.Error{Failure: fetch.NoMatchingVersion, Subject: strconv.Itoa(len(tags))}
	}
	return bestTag, nil
}
