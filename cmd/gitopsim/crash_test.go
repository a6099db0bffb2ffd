package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/remote"
)

var crashRounds = flag.Int("rounds", 10, "how many times TestCrashes kills the cluster")

// crashCluster is a cluster in its own process, which a test can kill. It lists the writes that were
// acknowledged.
type crashCluster struct {
	server
	t      *testing.T
	dir    string
	client kubernetes.Interface

	mu           sync.Mutex
	acknowledged []string
}

func newCrashCluster(t *testing.T) *crashCluster {
	c := &crashCluster{t: t, dir: t.TempDir()}
	t.Cleanup(func() { _ = c.stop(os.Kill) })
	return c
}

func (c *crashCluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *crashCluster) up(clock string) {
	c.t.Helper()
	log, err := os.Create(filepath.Join(c.dir, "up.log"))
	c.check(err)
	defer log.Close()
	cmd := exec.Command("gitopsim", "up", "--offline", "--clock", clock, "--dir", c.dir)
	cmd.Stdout, cmd.Stderr = log, log
	kubeconfig := filepath.Join(c.dir, kubeconfigFile)
	c.check(c.start(cmd, kubeconfig, log.Name()))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	c.check(err)
	config.QPS = -1
	c.client = kubernetes.NewForConfigOrDie(config)
}

// run runs a program in the state folder, and returns its output.
func (c *crashCluster) run(stdin string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stdin = c.dir, strings.NewReader(stdin)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "GITOPSIM_DIR=" + c.dir, "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", args[0], err, out)
	}
	return string(out), nil
}

func (c *crashCluster) must(stdin string, args ...string) string {
	c.t.Helper()
	out, err := c.run(stdin, args...)
	c.check(err)
	return out
}

func (c *crashCluster) write(ctx context.Context, name string, size int) error {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"text": strings.Repeat("x", size)}}
	_, err := c.client.CoreV1().ConfigMaps("default").Create(ctx, object, metav1.CreateOptions{})
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.acknowledged = append(c.acknowledged, name)
	}
	return err
}

func (c *crashCluster) checkWrites() {
	c.t.Helper()
	list, err := c.client.CoreV1().ConfigMaps("default").List(c.t.Context(), metav1.ListOptions{})
	c.check(err)
	stored := map[string]bool{}
	for _, object := range list.Items {
		stored[object.Name] = true
	}
	for _, name := range c.acknowledged {
		if !stored[name] {
			c.t.Fatalf("ConfigMap %s was acknowledged, and is gone", name)
		}
	}
}

const (
	crashApp = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %[1]s, namespace: argocd}, spec: {project: default,
source: {repoURL: "https://git.example.com/fleet.git", path: .}, destination: {name: in-cluster, namespace: %[1]s},
syncPolicy: {automated: {selfHeal: true}, syncOptions: [CreateNamespace=true]}}}`
	crashDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:%d"}]}}}}`
)

// pusher pushes new versions of the Deployment that the test's Applications deploy.
type pusher struct {
	*crashCluster
	version int
	pushed  string // the last commit that was acknowledged
}

func (p *pusher) url() string {
	e, err := remote.ReadEndpoint(p.dir)
	p.check(err)
	return fmt.Sprintf("http://gitopsim:%s@%s/git/git.example.com/fleet.git", e.Token, remote.Loopback(e.WebPort))
}

func (p *pusher) git(args ...string) (string, error) {
	return p.run("", append([]string{"git", "-C", "clone", "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
}

func (p *pusher) push(url string) error {
	p.version++
	if err := os.WriteFile(filepath.Join(p.dir, "clone", "web.yaml"), fmt.Appendf(nil, crashDeployment, p.version), 0o600); err != nil {
		return err
	}
	var out string
	for _, args := range [][]string{{"add", "."}, {"commit", "-qm", "Release"}, {"push", "-q", url, "main"}, {"rev-parse", "HEAD"}} {
		var err error
		if out, err = p.git(args...); err != nil {
			return err
		}
	}
	p.pushed = strings.TrimSpace(out)
	return nil
}

func (p *pusher) checkPushes() {
	p.t.Helper()
	_, err := p.git("fetch", "-q", p.url(), "main")
	p.check(err)
	if _, err := p.git("merge-base", "--is-ancestor", p.pushed, "FETCH_HEAD"); err != nil {
		p.t.Fatalf("the push of %s was acknowledged, and is gone", p.pushed)
	}
}

func TestCrashes(t *testing.T) {
	t.Parallel()
	p := &pusher{crashCluster: newCrashCluster(t)}
	p.up("10x")
	p.must("", "git", "init", "-q", "-b", "main", "clone")
	p.check(p.push(p.url()))
	apps := []string{"east", "west", "north"}
	for _, app := range apps {
		p.must("---\n"+fmt.Sprintf(crashApp, app), "gitopsim", "kubectl", "apply", "-f", "-")
	}
	for round := range *crashRounds {
		var clients sync.WaitGroup
		for client := range 3 {
			clients.Go(func() {
				for n := 0; n < 50 && p.write(t.Context(), fmt.Sprintf("w-%d-%d-%d", round, client, n), 10) == nil; n++ {
					time.Sleep(rand.N(10 * time.Millisecond))
				}
			})
		}
		url := p.url()
		clients.Go(func() {
			for p.push(url) == nil {
				continue
			}
		})
		time.Sleep(rand.N(300 * time.Millisecond))
		_ = p.stop(os.Kill)
		clients.Wait()
		p.up("10x")
		p.checkWrites()
		p.checkPushes()
	}
	p.check(p.push(p.url()))
	p.must("", "gitopsim", "clock", "settle")
	got := p.must("", "gitopsim", "kubectl", "get", "applications", "-n", "argocd", "-o", "wide")
	if n := strings.Count(strings.Join(strings.Fields(got), " "), "Synced Healthy "+p.pushed); n != len(apps) {
		t.Errorf("%d apps converged on %s:\n%s", n, p.pushed, got)
	}
	t.Logf("%d writes and %d pushes over %d crashes", len(p.acknowledged), p.version, *crashRounds)
}
