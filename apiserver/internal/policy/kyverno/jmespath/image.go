package jmespath

import (
	"fmt"
	"path"
	"strings"

	"github.com/distribution/reference"
)

const defaultRegistry = "docker.io"

// ParseImage returns the parts of an image reference, as Kyverno's variable images has them. Unlike a container
// runtime, Kyverno does not put "library/" before the name of an official image.
func ParseImage(image string) (map[string]any, error) {
	host, _, hasSlash := strings.Cut(image, "/")
	if !hasSlash || !strings.ContainsAny(host, ".:") && host != "localhost" && host == strings.ToLower(host) {
		image = defaultRegistry + "/" + image
	}
	parsed, err := reference.Parse(image)
	named, isNamed := parsed.(reference.Named)
	if !isNamed {
		return nil, fmt.Errorf("bad image: %s: %w", image, err)
	}
	parts := map[string]any{"registry": reference.Domain(named), "path": reference.Path(named), "name": path.Base(named.Name())}
	tag := ""
	digested, hasDigest := parsed.(reference.Digested)
	if tagged, ok := parsed.(reference.Tagged); ok {
		tag = tagged.Tag()
	} else if !hasDigest {
		tag = "latest"
	}
	if tag != "" {
		parts["tag"] = tag
	}
	parts["referenceWithTag"] = named.Name() + ":" + tag
	parts["reference"] = parts["referenceWithTag"]
	if hasDigest {
		parts["digest"] = digested.Digest().String()
		parts["reference"] = named.Name() + "@" + digested.Digest().String()
	}
	return parts, nil
}
