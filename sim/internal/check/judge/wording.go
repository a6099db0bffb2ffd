package judge

import (
	"regexp"
	"strings"
)

const longestMessage = 700

var (
	commit = regexp.MustCompile(`\b([0-9a-f]{7})[0-9a-f]{33}\b`)
	// wrapping is what the tools put around a message, which says nothing to whoever wrote the manifest.
	wrapping = regexp.MustCompile(strings.Join([]string{
		// Argo CD
		`rpc error: code = \w+ desc = `, `failed to generate manifest for source 1 of 1: `, `Manifest generation error \(cached\): `,
		`<path to cached source>/?`, `Failed to compare desired state to live state: failed to calculate diff: `,
		`\. Retrying attempt #.*`, ` \(retried \d+ times\)\.`,
		// Helm and Kustomize
		`(failed to execute helm template command: |error building helm chart dependencies: [a-z :]*)?failed running helm: `,
		"`(helm|kustomize) [^`]*` failed exit status 1: Error: ", `\s+Use --debug flag to render out invalid YAML`,
		`accumulating resources: accumulation err='`, `evalsymlink failure on '[^']*' : lstat `, `': must build at directory: not a valid directory: evalsymlink.*`,
		// kubectl
		`error when (patching|creating|replacing) "[^"]*": `, `error when retrieving current configuration of:(?s:.*?)from server for: "[^"]*": `,
	}, "|"))
	// echo is where a message repeats a whole object, which may be a Secret.
	echo = regexp.MustCompile(`(?s)error when applying patch:.*?\nfor: "[^"]*": | in '\{.*\}'|\b(Invalid value: )(?:".{200,}"|\{.{200,}\})`)
	// passing is what differs between two revisions with the same fault.
	passing = regexp.MustCompile(`[0-9a-f]{7,}|(line |\.(ya?ml|tpl|json|jsonnet):)[\d:]+|-[b-df-hj-np-tv-z2-9]{5,10}\b|-(pre|post)?sync-\d+`)
)

// tidy makes one short line of a message.
func tidy(message string) string {
	message = wrapping.ReplaceAllString(echo.ReplaceAllString(message, "$1"), "")
	message = strings.Join(strings.Fields(message), " ")
	if runes := []rune(message); len(runes) > longestMessage {
		return string(runes[:longestMessage/2]) + " … " + string(runes[len(runes)-longestMessage/2:])
	}
	return message
}

// serverWords is tidy for the outcome of a sync.
func serverWords(message string) string {
	return tidy(strings.TrimPrefix(message, "one or more objects failed to apply, reason: "))
}

func stable(message string) string { return passing.ReplaceAllString(tidy(message), "") }

// advice pairs words from a message with the usual way out.
type advice [][2]string

func (a advice) on(message string) string {
	for _, pair := range a {
		if strings.Contains(message, pair[0]) {
			return pair[1]
		}
	}
	return ""
}

const (
	remedyForSpelling = "correct the field's spelling or indentation"
	remedyForType     = "give the field the type that it needs; a number or true that is meant as text needs quotes"
)

func remedyForRefusal(message string) string {
	const recreate = "undo that edit, give the object a new name, or have it recreated with the sync option Force=true,Replace=true"
	const noKind = "correct the apiVersion and kind, or install the CRD first and use SkipDryRunOnMissingResource=true"
	return advice{
		{"immutable", recreate}, {"may not change once set", recreate}, {"updates to statefulset spec", recreate}, {"cannot change roleRef", recreate},
		{"Too long", "use the sync option ServerSideApply=true, which keeps no copy of the object in an annotation"},
		{`namespaces "`, "add the sync option CreateNamespace=true; if it is made elsewhere, list it under assume.namespaces in .gitopsim.yaml"},
		{"not permitted in project", "allow it in the AppProject, or move it to an app whose project does"},
		{"kustomize.config.k8s.io/", "take the directory block out of the source: with it, Argo CD reads a kustomization as a plain manifest"},
		{"could not find", noKind}, {`"" not found`, noKind}, {"no matches for kind", noKind},
		{"not declared in schema", remedyForSpelling}, {"unknown field", remedyForSpelling},
		{"cannot unmarshal", remedyForType}, {"cannot convert", remedyForType}, {"unrecognized type", remedyForType}, {"expected string", remedyForType},
		{"less than status.capacity", "a claim cannot shrink: keep its size, or move the data to a new claim"},
		{"already allocated", "choose another or leave the field out; if the change frees it, merge that part first"},
		{"is 'Recreate'", "take rollingUpdate out; if it is only a default that ServerSideApply leaves in place, sync once with Replace=true"},
		{"illegal base64", "encode the value, or put it under stringData; if a plugin decrypts or fills it in, name that under source.plugin"},
		{"quota", "raise the ResourceQuota, or ask for less"},
		{"PodSecurity", "meet the namespace's Pod Security level, or change that"},
		{"ValidatingAdmissionPolicy", "meet the policy, or change its binding"},
		{"failed calling webhook", "deploy the webhook's Service and pods first, in an earlier wave or app"},
		{"part of applications", remedyForSharing},
		{" is invalid: ", "correct the field that the message names"},
	}.on(message)
}

func remedyForSpec(message string) string {
	return advice{
		{"which does not exist", "correct the name or add the AppProject; if it is made elsewhere, list it under assume.projects in .gitopsim.yaml"},
		{"in project", "allow it in the AppProject, or use another project"},
		{"cluster", "correct the destination; if the cluster is registered elsewhere, list it under clusters in .gitopsim.yaml"},
	}.on(message)
}

func remedyForMissing(reason string) string {
	return advice{
		{"offline", "run once without --offline to fill the cache"},
		{"host not allowed", "a change may fetch only from the hosts of its base; if this one is safe, pass --allow-host"},
		{"unreachable", "map it to a mirror under repositories in .gitopsim.yaml, or to a local clone with --repo URL=DIR"},
		{"authentication", "map it to a local clone with --repo URL=DIR, or to a mirror with --mirror"},
	}.on(reason)
}

// RemedyForReplicas ends a fight with an autoscaler.
const RemedyForReplicas = "take replicas out of the manifest, or list /spec/replicas under ignoreDifferences with RespectIgnoreDifferences=true"

func remedyForRival(rival, field string) string {
	switch {
	case field == "spec.replicas":
		return RemedyForReplicas
	case strings.HasPrefix(rival, "ttl-"):
		return "take ttlSecondsAfterFinished out, or make the Job a hook"
	}
	return "leave the field out of git, or list it under ignoreDifferences"
}
