package apiserver

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestARememberedDryRunSeesEveryChange(t *testing.T) {
	b := newTestServer(t)
	ref := Ref{Kind: "ConfigMap", Namespace: "default", Name: "a"}
	apply := func(client Client, colour string) (Object, error) {
		return client.Patch(ref, Patch{Type: types.ApplyYAMLPatchType, Force: true, Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: " + colour + "}}")})
	}
	dry := b.client
	dry.DryRun = true
	unchanged := func(colour string) bool { return b.must(apply(dry, colour)) == b.Get(ref) }

	b.must(apply(b.client, "blue"))
	b.equal([]bool{unchanged("blue"), unchanged("blue"), unchanged("red")}, []bool{true, true, false})
	b.must(apply(b.client, "red"))
	b.equal([]bool{unchanged("blue"), unchanged("red")}, []bool{false, true})

	jane := dry
	jane.User, jane.Authorize = "jane", true
	_, err := apply(jane, "red")
	b.refused(err, `User "jane" cannot patch resource "configmaps"`)

	b.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: none}, spec: {validations: [{expression: "false"}],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}}}`)
	b.create("{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: none}, spec: {policyName: none, validationActions: [Deny]}}")
	_, err = apply(dry, "red")
	b.refused(err, "denied request")
}
