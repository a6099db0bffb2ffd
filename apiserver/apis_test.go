package apiserver

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/store"
)

func readerWith(apis APIs) Reader {
	return New(Config{Store: store.New(), APIs: apis}).Reader
}

func TestEachReleaseServesItsOwnVersions(t *testing.T) {
	const flow, admission = "flowcontrol.apiserver.k8s.io/", "admissionregistration.k8s.io/"
	turnedOn := APIs{Version: "v1.32.0", Kinds: []string{"storage.k8s.io/v1beta1/VolumeAttributesClass", "coordination.k8s.io/v1beta1/LeaseCandidate"}}
	for _, c := range []struct {
		apis             APIs
		apiVersion, kind string
		// want is nil if the kind is served.
		want *Unserved
	}{
		{APIs{Version: "v1.31.0"}, flow + "v1beta3", "FlowSchema", nil},
		{APIs{Version: "v1.32.0"}, flow + "v1beta3", "FlowSchema", &Unserved{RemovedIn: "1.32", Instead: flow + "v1"}},
		{APIs{Version: "v1.29.0"}, flow + "v1beta2", "FlowSchema", &Unserved{RemovedIn: "1.29", Instead: flow + "v1"}},
		{APIs{Version: "v1.29.0"}, admission + "v1", "ValidatingAdmissionPolicy", &Unserved{IntroducedIn: "1.30"}},
		{APIs{Version: "v1.30.0"}, admission + "v1", "ValidatingAdmissionPolicy", nil},
		{APIs{Version: "v1.30.0"}, admission + "v1beta1", "ValidatingAdmissionPolicy", &Unserved{Optional: true, Instead: admission + "v1"}},
		{APIs{Version: "v1.33.0"}, "resource.k8s.io/v1", "DeviceClass", &Unserved{IntroducedIn: "1.34"}},
		{APIs{}, "extensions/v1beta1", "Ingress", &Unserved{RemovedIn: "1.22", Instead: "networking.k8s.io/v1"}},
		{APIs{}, "autoscaling/v2beta2", "HorizontalPodAutoscaler", &Unserved{RemovedIn: "1.26", Instead: "autoscaling/v2"}},
		{APIs{}, "policy/v1beta1", "PodSecurityPolicy", &Unserved{RemovedIn: "1.25"}},
		{turnedOn, "storage.k8s.io/v1beta1", "VolumeAttributesClass", nil},
		{turnedOn, "networking.k8s.io/v1beta1", "ServiceCIDR", &Unserved{TurnedOff: true}},
		{turnedOn, "apps/v1", "Deployment", nil},
		{turnedOn, "coordination.k8s.io/v1beta1", "LeaseCandidate", &Unserved{NotSimulated: true}},
		{turnedOn.Upgraded("v1.34.0"), "storage.k8s.io/v1", "VolumeAttributesClass", nil},
		{turnedOn.Upgraded("v1.37.0"), "storage.k8s.io/v1beta1", "VolumeAttributesClass", &Unserved{RemovedIn: "1.37", Instead: "storage.k8s.io/v1"}},
	} {
		reader, kind := readerWith(c.apis), schema.FromAPIVersionAndKind(c.apiVersion, c.kind)
		if _, served := reader.Resource(kind); served != (c.want == nil) {
			t.Errorf("%s serves %s: %t", reader.Version(), kind, served)
		} else if why, _ := reader.WhyUnserved(kind); !served && why != *c.want {
			t.Errorf("%s lacks %s because of %+v, want %+v", reader.Version(), kind, why, *c.want)
		}
	}
}

func TestTheModelledReleaseServesTheDefaults(t *testing.T) {
	if named, plain := readerWith(APIs{Version: KubernetesVersion}).APIVersions(), readerWith(APIs{}).APIVersions(); !slices.Equal(named, plain) {
		t.Errorf("got %v, want %v", named, plain)
	}
}

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]string{"1.31": "v1.31.0", "v1.29.4": "v1.29.4", "v1.33.1-eks-2d5f260": "v1.33.1-eks-2d5f260", "1.28": "", "1.3": "", "2.31": "", "latest": "", "31": ""} {
		if got, err := ParseVersion(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gives %q and %v, want %q", text, got, err, want)
		}
	}
}
