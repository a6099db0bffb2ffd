package state

// Guarded is what an app's charts leave out because the cluster is guessed to lack some APIs.
type Guarded struct {
	// APIs are like "monitoring.coreos.com/v1".
	APIs []string
	// Objects has those that the app would have, or would have in another form, if the cluster served the APIs.
	Objects []Object
	// Error says why the app could then not be rendered.
	Error *SourceError
}

// GuardedRemedy is the fix for a finding that depends on whether the cluster serves an API.
const GuardedRemedy = "give the cluster's facts with --facts or, if the cluster has the CRD, list it under assume.crds in .gitopsim.yaml"
