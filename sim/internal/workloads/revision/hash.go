// Package revision names the versions of a pod template as Kubernetes does, and
// keeps their history in ControllerRevisions.
package revision

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	hashutil "k8s.io/kubernetes/pkg/util/hash"
)

// TemplateHash returns a Deployment's pod-template-hash or a DaemonSet's controller-revision-hash.
func TemplateHash(template *corev1.PodTemplateSpec, collisions *int32) (string, error) {
	// The hash depends on the Go representation, including a quantity's cached string. The template therefore
	// makes a round trip through protobuf, which is how a real controller receives it.
	wire, err := template.Marshal()
	if err != nil {
		return "", fmt.Errorf("encoding the pod template: %w", err)
	}
	var received corev1.PodTemplateSpec
	if err := received.Unmarshal(wire); err != nil {
		return "", fmt.Errorf("decoding the pod template: %w", err)
	}
	hash := fnv.New32a()
	hashutil.DeepHashObject(hash, received)
	if collisions != nil {
		hash.Write(binary.LittleEndian.AppendUint64(nil, uint64(uint32(*collisions))))
	}
	return encodeHash(hash.Sum32()), nil
}

func encodeHash(sum uint32) string { return rand.SafeEncodeString(strconv.FormatUint(uint64(sum), 10)) }

// Name joins a workload's name and a hash, truncating the name if the result would be too long.
func Name(workload, hash string) string {
	return workload[:min(len(workload), validation.DNS1123SubdomainMaxLength-len(hash)-1)] + "-" + hash
}
