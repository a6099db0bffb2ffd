//go:build unix

package bench

import (
	"fmt"

	"github.com/gitopsim/gitopsim/sim"
)

const fleetURL = "http://git.example.com/fleet.git"

// fleet is a number of Applications. Each has its own namespace, with a Deployment of ten pods, a Service and
// a ConfigMap.
type fleet int

func (f fleet) String() string { return fmt.Sprintf("apps=%d", int(f)) }

func appName(n int) string { return fmt.Sprintf("app-%d", n) }

// files returns the files of the fleet's repository, which has a folder for each Application.
func (f fleet) files() sim.Files {
	files := sim.Files{}
	for n := range int(f) {
		files[appName(n)+"/all.yaml"] = fmt.Sprintf(manifests, appName(n))
	}
	return files
}

// applications returns each Application as JSON.
func (f fleet) applications() []string {
	documents := make([]string, f)
	for n := range documents {
		documents[n] = fmt.Sprintf(application, appName(n), fleetURL)
	}
	return documents
}

// fluxObjects returns a GitRepository, and a Kustomization in place of each Application.
func (f fleet) fluxObjects(interval string) []string {
	documents := []string{fmt.Sprintf(gitRepository, fleetURL)}
	for n := range int(f) {
		documents = append(documents, fmt.Sprintf(kustomization, appName(n), interval))
	}
	return documents
}

// fluxFiles adds a Namespace to each folder, because a Kustomization does not create one.
func (f fleet) fluxFiles() sim.Files {
	files := f.files()
	for n := range int(f) {
		files[appName(n)+"/namespace.yaml"] = fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", appName(n))
	}
	return files
}

const gitRepository = `{
  "apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository",
  "metadata": {"name": "fleet", "namespace": "flux-system"},
  "spec": {"interval": "1m", "url": %q, "ref": {"branch": "main"}}
}`

const kustomization = `{
  "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
  "metadata": {"name": %[1]q, "namespace": "flux-system"},
  "spec": {
    "interval": %[2]q, "sourceRef": {"kind": "GitRepository", "name": "fleet"},
    "path": %[1]q, "targetNamespace": %[1]q, "prune": true, "wait": true
  }
}`

const manifests = `apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 10
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: main, image: "registry.test/web:1"}]
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec:
  selector: {app: %[1]s}
  ports: [{port: 80}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: %[1]s}
data: {name: %[1]s}
`

const application = `{
  "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
  "metadata": {"name": %[1]q, "namespace": "argocd"},
  "spec": {
    "project": "default",
    "source": {"repoURL": %[2]q, "targetRevision": "HEAD", "path": %[1]q},
    "destination": {"server": "https://kubernetes.default.svc", "namespace": %[1]q},
    "syncPolicy": {"automated": {"selfHeal": true}, "syncOptions": ["CreateNamespace=true"]}
  }
}`
