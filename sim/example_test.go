package sim_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"

	"github.com/gitopsim/gitopsim/sim"
)

const shopRepo = "https://git.example.com/shop.git"

const shopDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: registry.test/web:1}]
`

const shopApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: .}
  destination: {name: in-cluster, namespace: default}
  syncPolicy: {automated: {selfHeal: true}}
`

// A whole test, as the README shows it.
func TestSelfHeal(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	c.Commit(shopRepo, sim.Files{"web.yaml": shopDeployment})
	c.Apply(shopApplication)
	c.Settle()

	c.Play("- scale: {resource: deployment/web, replicas: 1}")
	c.Advance(10 * time.Second)
	c.Expect("default", "deployment/web", "status: {readyReplicas: 3}")
}

func Example() {
	cluster, err := sim.New(sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := cluster.Commit(shopRepo, sim.Files{"web.yaml": shopDeployment}); err != nil {
		log.Fatal(err)
	}
	if err := cluster.Apply(shopApplication); err != nil {
		log.Fatal(err)
	}
	if err := cluster.Settle(context.Background(), time.Hour); err != nil {
		log.Fatal(err)
	}
	app, err := cluster.Get("argocd", "application/shop")
	if err != nil {
		log.Fatal(err)
	}
	health, _, _ := unstructured.NestedString(app.Object, "status", "health", "status")
	fmt.Println(health)
	// Output: Healthy
}

func ExampleCluster_RESTConfig() {
	cluster, err := sim.New(sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	config, err := cluster.RESTConfig()
	if err != nil {
		log.Fatal(err)
	}
	nodes, err := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
	fmt.Println(len(nodes.Items), err)
	// Output: 3 <nil>
}

func ExampleScenario_Run() {
	scenarios, err := sim.LoadScenarios("../fixtures/recorded/self-heal.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := scenarios[0].Run(context.Background(), sim.Options{})
	fmt.Println(result.Name, result.Passed, err)
	// Output: self-heal true <nil>
}
