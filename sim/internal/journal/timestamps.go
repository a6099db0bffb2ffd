package journal

import (
	"strings"
	"time"
)

// isTimestamp reports whether a field of the entry only says when a controller last did something: a time in the
// status, or in a Lease. A time anywhere else, such as a ConfigMap's data.startTime, was set by a user.
func (e Entry) isTimestamp(f Field) bool {
	isLease := e.Ref.Group == "coordination.k8s.io" && strings.HasPrefix(f.Path, "spec.")
	return (isLease || strings.HasPrefix(f.Path, "status.")) &&
		(strings.HasSuffix(f.Path, "Time") || strings.HasSuffix(f.Path, "At")) &&
		isTimeOrAbsent(f.From) && isTimeOrAbsent(f.To)
}

func isTimeOrAbsent(value string) bool {
	var t time.Time
	return value == "" || t.UnmarshalJSON([]byte(value)) == nil
}
