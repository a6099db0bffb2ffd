package check_test

import (
	"fmt"
	"strings"
)

// fluxFiles writes a generated repository for Flux. The settings that only Argo CD has stand for these:
//
//	rootStalls  the first Kustomization has an object that is refused
//	inSet       a Kustomization of its own deploys the app
//	waves       the app depends on the first app, if that is of its kind
//	shut        the app is suspended
//	project     the name of the app's source
//	server      the app's interval, which is malformed if the address is misspelt
func (g *generatedRepository) fluxFiles() files {
	all := files{"README.md": g.readme, "clusters/prod/flux-system/gotk-sync.yaml": gotkSync("clusters/prod")}
	if g.rootStalls {
		all["clusters/prod/refused.yaml"] = configMapWith("Not_A_Name, namespace: default", "")
	}
	for _, app := range g.apps {
		all["clusters/prod/"+app.name+".yaml"] = fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %[1]s}\n---\n"+
			"apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: %[1]s, namespace: %[1]s}\n"+
			"spec: {interval: 1h, url: %[2]q, ref: {branch: main}}\n", app.name, remote)
		if declaration := app.fluxDeclaration(g.apps[0]); app.inSet {
			all["sets/"+app.name+"/app.yaml"] = declaration
			all["clusters/prod/set-"+app.name+".yaml"] = edit(fluxKustomization("set-"+app.setName), "./set-"+app.setName, "./sets/"+app.setPath, "  targetNamespace: shop\n", "")
		} else {
			all["clusters/prod/app-"+app.name+".yaml"] = declaration
		}
		for name, text := range app.sources() {
			if app.tool != helmChart && !strings.Contains(text, "namespace:") {
				text = strings.Replace(text, "\nmetadata: {", "\nmetadata: {namespace: "+app.name+", ", 1)
			}
			all[app.name+"/"+name] = text
		}
	}
	return all
}

func (a generatedApp) fluxDeclaration(first generatedApp) string {
	interval := map[bool]string{true: "1h", false: "10m"}[a.manual]
	if a.server != "https://kubernetes.default.svc" {
		interval = "hourly"
	}
	spec := fmt.Sprintf("interval: %s, timeout: %s, suspend: %t", interval, map[bool]string{true: "1m", false: "2m"}[a.ssa], a.shut)
	if a.waves && a.name != first.name && (a.tool == helmChart) == (first.tool == helmChart) {
		spec += fmt.Sprintf(", dependsOn: [{name: %[1]s, namespace: %[1]s}]", first.name)
	}
	metadata, source := fmt.Sprintf("metadata: {name: %[1]s, namespace: %[1]s}", a.name), "sourceRef: {kind: GitRepository, name: "+a.project+"}"
	if a.tool == helmChart {
		return fmt.Sprintf("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n%s\nspec: {%s, chart: {spec: {chart: %s/%s, reconcileStrategy: Revision, %s}}}\n",
			metadata, spec, a.name, a.path, source)
	}
	return fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n%s\nspec: {%s, path: %s/%s, prune: true, wait: %t, %s}\n",
		metadata, spec, a.name, a.path, a.stalls, source)
}
