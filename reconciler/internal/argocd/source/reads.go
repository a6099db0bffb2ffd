package source

import (
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// Reads lists the paths that a render accessed in one repository at one revision. A change to the repository can
// affect the render only if it touches one of Files, adds or removes an entry in one of Dirs, or creates something at
// or under one of Missing.
//
// There are Reads for a source's own repository, for the ref sources that it uses, and for Kustomize's remote bases.
// There are none for downloaded chart dependencies or for files that are fetched by URL. The lists are shared with
// caches and must not be modified.
type Reads struct {
	// RepoURL is spelled as in the first source or kustomization that refers to the repository, without any password.
	RepoURL string
	// Chart is the chart's name, if the repository is a chart repository.
	Chart string
	// Revision is the commit hash, chart version or digest.
	Revision string
	filetree.Paths
}

func (r Reads) sameCheckout(other Reads) bool {
	return r.Chart == other.Chart && r.Revision == other.Revision && normalizeURL(r.RepoURL) == normalizeURL(other.RepoURL)
}

// mergeReads returns one item for each repository and revision, in order of first appearance.
func mergeReads(all []Reads) []Reads {
	var merged []Reads
	for _, reads := range all {
		if i := slices.IndexFunc(merged, reads.sameCheckout); i >= 0 {
			merged[i].Paths = merged[i].Union(reads.Paths)
		} else {
			merged = append(merged, reads)
		}
	}
	return merged
}

// AllReads merges the reads of several sources, into one item for each repository and revision.
func AllReads(sources []Rendered) []Reads {
	var all []Reads
	for _, rendered := range sources {
		all = append(all, rendered.Reads...)
	}
	return mergeReads(all)
}
