//go:build unix

package bench

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

// This file has the benchmarks that run the gitopsim binary, whose clusters are saved to disk.

var (
	program  = flag.String("gitopsim", "../../../bin/gitopsim", "the program to measure, which make build makes")
	baseline = flag.String("baseline", "", "the build of an earlier commit, with which the program is compared")
)

const applicationsPath = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications"

func BenchmarkStartToReady(b *testing.B) {
	measureProcess(b, time.Millisecond, func() *process { return up(b, *program) })
}

func BenchmarkStartToOneApp(b *testing.B) {
	repository := repositoryOf(b, fleet(1).files())
	measureProcess(b, time.Millisecond, func() *process {
		p := up(b, *program, "--repo", fleetURL+"="+repository)
		p.deploy(b, 1)
		return p
	})
}

func BenchmarkRecordedCases(b *testing.B) {
	var spent time.Duration
	for b.Loop() {
		command := exec.Command(*program, append([]string{"run"}, recordedCases...)...)
		run(b, command)
		spent += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	report(b, b.Elapsed(), time.Second, "")
	report(b, spent, time.Second, "cpu-")
}

// process is a running gitopsim up.
type process struct {
	command *exec.Cmd
	dir     string
	api     rest.Interface
}

// measureProcess is like measure, for work that starts a process. It also reports the process's memory.
func measureProcess(b *testing.B, unit time.Duration, work func() *process) {
	var spent time.Duration
	var busy, resting float64
	for b.Loop() {
		p := work()
		b.StopTimer()
		busy += p.resident(b)
		resting += p.residentWhenIdle(b)
		p.stop()
		spent += p.command.ProcessState.UserTime() + p.command.ProcessState.SystemTime()
		b.StartTimer()
	}
	report(b, b.Elapsed(), unit, "")
	report(b, spent, unit, "cpu-")
	b.ReportMetric(busy/float64(b.N), "rss-MiB")
	b.ReportMetric(resting/float64(b.N), "resting-MiB")
}

func (p *process) resident(b *testing.B) (mebibytes float64) {
	kibibytes, err := strconv.ParseFloat(run(b, exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(p.command.Process.Pid))), 64)
	check(b, err)
	return kibibytes / 1024
}

// residentWhenIdle returns the resident memory once it has stopped falling. It waits longer for a larger
// heap, which takes longer to collect.
func (p *process) residentWhenIdle(b *testing.B) (mebibytes float64) {
	for before := p.resident(b); ; before = mebibytes {
		time.Sleep(time.Second + time.Duration(before)*3*time.Millisecond)
		if mebibytes = p.resident(b); mebibytes > 0.9*before {
			return mebibytes
		}
	}
}

// up starts a new cluster, and returns once /readyz succeeds.
func up(b *testing.B, program string, flags ...string) *process {
	p := &process{dir: b.TempDir()}
	p.command = exec.Command(program, append([]string{"up", "--dir", p.dir, "--clock", "paused", "--offline", "--profile", "stock"}, flags...)...)
	p.command.Stderr = os.Stderr
	check(b, p.command.Start())
	b.Cleanup(p.stop)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		if kubeconfig, err := os.ReadFile(filepath.Join(p.dir, "kubeconfig")); err == nil {
			config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
			check(b, err)
			config.QPS = -1
			p.api = kubernetes.NewForConfigOrDie(config).RESTClient()
			check(b, p.api.Get().AbsPath("/readyz").Do(b.Context()).Error())
			return p
		}
		if time.Now().After(deadline) {
			b.Fatal("gitopsim up wrote no kubeconfig")
		}
	}
}

// stop kills the process. It is safe to call more than once.
func (p *process) stop() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}

// deploy creates a fleet's Applications one by one, as kubectl does, and waits until they are Synced and
// Healthy.
func (p *process) deploy(b *testing.B, f fleet) {
	for _, document := range f.applications() {
		check(b, p.api.Post().AbsPath(applicationsPath).SetHeader("Content-Type", "application/json").Body([]byte(document)).Do(b.Context()).Error())
	}
	converge(b, f, func() []*api.Application {
		p.advance(b)
		data, err := p.api.Get().AbsPath(applicationsPath).DoRaw(b.Context())
		check(b, err)
		var list struct{ Items []*api.Application }
		check(b, json.Unmarshal(data, &list))
		return list.Items
	})
}

func (p *process) advance(b *testing.B) {
	run(b, exec.Command(p.command.Path, "clock", "advance", tick.String(), "--dir", p.dir))
}

// repositoryOf creates a git repository with the files in one commit, and returns its folder.
func repositoryOf(b *testing.B, files sim.Files) string {
	dir := b.TempDir()
	for path, text := range files {
		check(b, os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o700))
		check(b, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	for _, arguments := range []string{"init -q -b main", "add -A", "-c user.name=Fleet -c user.email=fleet@example.com commit -q -m Fleet"} {
		git := exec.Command("git", strings.Fields(arguments)...)
		git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		run(b, git)
	}
	return dir
}

func run(b *testing.B, command *exec.Cmd) string {
	output, err := command.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}
