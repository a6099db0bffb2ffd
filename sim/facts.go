package sim

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// Facts is what [ReadFacts] has found out about a real cluster.
type Facts struct {
	// Text is the content of a facts file, which [Options] and [CheckOptions] can name.
	Text []byte
	// NotKnown names the kinds and the API versions that could not be listed.
	NotKnown []string
}

// ReadFacts reads a real cluster, with get and list only. The facts hold no value of a Secret or a ConfigMap, and no
// credential. The namespace is looked at if the user may not list namespaces.
func ReadFacts(ctx context.Context, config *rest.Config, namespace string) (Facts, error) {
	found, err := facts.Collect(ctx, config, namespace)
	if err != nil {
		return Facts{}, err
	}
	text, err := found.Encode()
	return Facts{Text: text, NotKnown: found.Gaps()}, err
}

// withFacts reads the options Facts and KubeVersion into a world's origin. The facts are nil if there are none.
func (o Options) withFacts(origin world.Origin) (_ world.Origin, known *facts.Facts, err error) {
	if o.Facts == "" && o.KubeVersion == "" {
		return origin, nil, nil
	}
	var version string
	if o.KubeVersion != "" {
		if version, err = apiserver.ParseVersion(o.KubeVersion); err != nil {
			return origin, nil, err
		}
	}
	if origin.APIs = map[string]apiserver.APIs{"": {Version: version}}; o.Facts == "" {
		return origin, nil, nil
	}
	if known, err = facts.ReadFile(o.Facts); err != nil {
		return origin, nil, err
	}
	if origin.APIs[world.HomeName], err = known.ServedAPIs(version); err != nil {
		return origin, nil, fmt.Errorf("%s: %w", o.Facts, err)
	}
	text, err := known.Encode()
	if err != nil {
		return origin, nil, err
	}
	origin.FactsDigest = fmt.Sprintf("%.16x", sha256.Sum256(text))
	origin.FactsFile, err = filepath.Abs(o.Facts)
	return origin, known, err
}

// installFacts makes a new world's home cluster like its facts. A saved world that has had them is left alone.
func installFacts(w *world.World, known *facts.Facts) error {
	if known == nil {
		return nil
	}
	return w.Do(func() error {
		progress := store.RecordsIn[bool](w.Store, "facts-installed")
		if _, done := progress.Get("", ""); done {
			return nil
		}
		progress.Put("", "", true)
		if gaps := known.Gaps(); len(gaps) > 0 {
			w.AddNotice(w.Home, apiserver.Ref{}, "the facts could not list these, so the cluster lacks them: "+strings.Join(gaps, ", "))
		}
		_, err := known.Install(w, w.Home, facts.Everything)
		return err
	})
}

// Version returns the Kubernetes version that the cluster reports. That is [KubernetesVersion], unless the options
// or the facts give another.
func (c *Cluster) Version() string { return c.world.Home.API.Version() }
