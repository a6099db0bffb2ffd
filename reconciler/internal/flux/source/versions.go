package source

import (
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// parseVersion accepts a version with all three numbers. As in "v2026.01.05", a "v" and leading zeros are allowed.
func parseVersion(text string) (*semver.Version, error) {
	if strings.Count(text, ".") < 2 {
		return nil, semver.ErrInvalidSemVer
	}
	return semver.NewVersion(text)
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
