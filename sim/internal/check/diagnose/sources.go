package diagnose

const (
	// PartialCloneRemedy is the fix for a revision that a shallow or partial clone lacks.
	PartialCloneRemedy = "this clone is partial: fetch that revision, or list it under branches in .gitopsim.yaml"
	// KustomizePreamble is a regular expression for what Kustomize puts around a message, which says nothing to
	// whoever wrote the manifest.
	KustomizePreamble = `accumulating resources: accumulation err='|evalsymlink failure on '[^']*' : lstat |': must build at directory: not a valid directory: evalsymlink.*`
)

// RemedyForMissing returns the fix for an input that is unavailable, given the fetcher's reason.
func RemedyForMissing(reason string) string {
	return map[string]string{
		"offline":                 "run once without --offline to fill the cache",
		"host not allowed":        "a change may fetch only from the hosts of its base; if this host is safe, pass --allow-host",
		"unreachable":             "map it to a mirror under repositories in .gitopsim.yaml, or to a local clone with --repo URL=DIR",
		"authentication required": "map it to a local clone with --repo URL=DIR, or to a mirror with --mirror",
		"not modelled":            "to go ahead without judging this app, list it under accept in .gitopsim.yaml",
		"plugin":                  "plugins are never run; to go ahead without judging this app, list it under accept in .gitopsim.yaml",
	}[reason]
}
