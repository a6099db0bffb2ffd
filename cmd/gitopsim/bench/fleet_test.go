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
