//go:build conformance

package conformance

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/gitopsim/gitopsim/internal/realcluster"
)

var (
	program = flag.String("gitopsim", "../../bin/gitopsim", "the program to measure, which make build makes")
	listed  = flag.Int64("pods", 10_000, "how many pods are created, and then listed")
)

const (
	namespacePath = "/api/v1/namespaces/load"
	podBody       = `{"metadata": {"name": "pod-%d", "labels": {"app": "web"}}, "spec": {"containers": [{"name": "main", "image": "registry.test/web:1"}]}}`
	configMapBody = `{"metadata": {"name": "map-%d"}, "data": {"key": "value"}}`

	watchers, watched = 100, 300
	// A single list is so fast that one garbage collection would dominate the result.
	lists = 10
)

// BenchmarkBesideKubeAPIServer gives the same work to each server in mu, over
// TLS and in JSON. Both sync every write to the disk, and neither runs controllers.
func BenchmarkBesideKubeAPIServer(b *testing.B) {
	upstream := startReal(b)
	theirs := newWorkload(b, &rest.Config{Host: upstream.url, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: upstream.caCert}})
	ours := newWorkload(b, startProgram(b))
	compare := func(name, unit string, count int64, work func(context.Context, *workload) error) {
		b.Run(name, func(b *testing.B) {
			spent := map[*workload]time.Duration{}
			for b.Loop() {
				for _, l := range []*workload{theirs, ours} {
					began := time.Now()
					check(b, work(b.Context(), l))
					spent[l] += time.Since(began)
				}
			}
			b.ReportMetric(float64(count*int64(b.N))/spent[ours].Seconds(), "our-"+unit+"/s")
			b.ReportMetric(float64(count*int64(b.N))/spent[theirs].Seconds(), "their-"+unit+"/s")
			b.ReportMetric(spent[theirs].Seconds()/spent[ours].Seconds(), "times")
			b.ReportMetric(0, "ns/op")
		})
	}
	alone, together := *listed/20, *listed-*listed/20
	compare("create/clients=1", "pods", alone, func(ctx context.Context, l *workload) error { return l.createPods(ctx, 1, alone) })
	compare("create/clients=16", "pods", together, func(ctx context.Context, l *workload) error { return l.createPods(ctx, 16, together) })
	for _, l := range []*workload{theirs, ours} {
		check(b, l.createPods(b.Context(), 16, *listed-l.pods.Load())) // creates pods only if the create benchmarks were skipped
	}
	compare(fmt.Sprint("list/pods=", *listed), "pods", lists**listed, func(ctx context.Context, l *workload) (err error) {
		for n := 0; n < lists && err == nil; n++ {
			err = l.listPods(ctx)
		}
		return err
	})
	compare("watch/watchers=100", "events", watchers*watched, func(ctx context.Context, l *workload) error { return l.fanOut(ctx) })
}

// startProgram runs gitopsim up with its clock paused.
func startProgram(b *testing.B) *rest.Config {
	dir := b.TempDir()
	log := realcluster.Launch(b, dir, *program, "up", "--dir", dir, "--clock", "paused", "--offline")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "kubeconfig")); err == nil {
			return config
		}
	}
	printed, _ := os.ReadFile(log)
	b.Fatalf("gitopsim up wrote no kubeconfig:\n%s", printed)
	return nil
}

// workload sends the benchmark's requests to one server.
type workload struct {
	api              rest.Interface
	pods, configMaps atomic.Int64 // how many have been created
}

func newWorkload(b *testing.B, config *rest.Config) *workload {
	config.QPS = -1
	l := &workload{api: kubernetes.NewForConfigOrDie(config).RESTClient()}
	check(b, l.post(b.Context(), "/api/v1/namespaces", `{"metadata": {"name": "load"}}`))
	check(b, l.post(b.Context(), namespacePath+"/serviceaccounts", `{"metadata": {"name": "default"}}`))
	return l
}

func (l *workload) post(ctx context.Context, path, body string) error {
	return l.api.Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body([]byte(body)).Do(ctx).Error()
}

func (l *workload) createPods(ctx context.Context, clients int, count int64) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for range count {
		group.Go(func() error { return l.post(ctx, namespacePath+"/pods", fmt.Sprintf(podBody, l.pods.Add(1))) })
	}
	return group.Wait()
}

func (l *workload) listPods(ctx context.Context) error {
	body, err := l.api.Get().AbsPath(namespacePath+"/pods").Param("limit", fmt.Sprint(*listed)).Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(io.Discard, body)
	return err
}

// fanOut opens the watches, creates ConfigMaps, and returns once every watch has delivered every ConfigMap.
func (l *workload) fanOut(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	want := l.configMaps.Load() + watched
	for range watchers {
		body, err := l.api.Get().AbsPath(namespacePath+"/configmaps").Param("watch", "true").Stream(ctx)
		if err != nil {
			return err
		}
		group.Go(func() error {
			defer body.Close()
			events := bufio.NewScanner(body)
			for seen := range want {
				if !events.Scan() {
					return fmt.Errorf("a watch ended after %d events of %d", seen, want)
				}
			}
			return nil
		})
	}
	group.Go(func() (err error) {
		for err == nil && l.configMaps.Load() < want {
			err = l.post(ctx, namespacePath+"/configmaps", fmt.Sprintf(configMapBody, l.configMaps.Add(1)))
		}
		return err
	})
	return group.Wait()
}
