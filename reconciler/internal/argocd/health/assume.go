package health

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/internal/objectstatus"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

var readsStatus = regexp.MustCompile(`\bobj(\.|\[["'])status\b`)

// assumed returns the health that replaces a script's answer, or nil. A script that reads the status of a custom
// resource, to which no operator has given one, says nothing about the real cluster. Many such scripts crash.
func (c Checker) assumed(object Object, s script, answer *api.HealthStatus) *api.HealthStatus {
	if !c.mayAssume(object) {
		return nil
	}
	if answer != nil && (answer.Status == api.Healthy || answer.Status == api.Suspended) {
		return nil
	}
	if _, err := s.compile(); err != nil || !readsStatus.MatchString(s.source) {
		return nil
	}
	if c.HasStandIn(kindOf(object)) {
		return progressingf("Waiting for the stand-in of its operator")
	}
	return newHealth(api.Healthy, "Assumed, because its operator does not run here")
}

func (c Checker) mayAssume(object Object) bool {
	custom, isCustom := object.(*unstructured.Unstructured)
	kind := kindOf(object)
	return c.HasStandIn != nil && isCustom && kind != applicationKind && kind != api.ApplicationSetKind && !objectstatus.IsWritten(custom)
}
