package rego

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/content"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse/reusetest"
)

// reuser runs a program through a cache, and requires of each result that a new run has the same, and does the same work.
type reuser struct {
	t          *testing.T
	program    *Program
	parameters any
	cache      reuse.Cache[int, string]
	runs       int
}

func (r *reuser) run(object map[string]any, reads *reuse.Reads) string {
	work := &budget{heads: r.program.heads, coverage: newCoverage()}
	messages, err := r.program.run(Input{
		Review: LazyValueOf(map[string]any{"object": object}), Parameters: ValueOf(r.parameters),
		Inventory: func() Value { return ValueOf(map[string]any{}) }, Seed: func() uint64 { return 1 },
	}, work)
	r.program.listReads(reads, work.coverage)
	return fmt.Sprint(messages, err, work.stopped, work.steps, work.bytes)
}

func (r *reuser) check(object map[string]any) (reused bool) {
	r.t.Helper()
	before := r.runs
	got := r.cache.Evaluate(0, content.Decoded(map[string]any{"object": object}), func(reads *reuse.Reads) string {
		r.runs++
		return r.run(object, reads)
	})
	if reused = r.runs == before; reused {
		if want := r.run(object, nil); got != want {
			r.t.Fatalf("the reused result is %s, but a new run gives %s for %v", got, want, object)
		}
	}
	return reused
}

func TestAReusedResultIsThatOfANewRun(t *testing.T) {
	const helpers = `
containers[c] { c := input.review.object.spec.containers[_] }
containers[c] { c := input.review.object.spec.initContainers[_] }
mixed[c] { c := input.review.object.spec.containers[_] }
mixed[c] { c := {"name": "init", "image": "init:1"} }
by_name[c.name] = c { c := input.review.object.spec.containers[_] }
spec = input.review.object.spec
is_exempt(c) { c.image == input.parameters.images[_] }
has_field(object, name) { object[name] }
same(x, x)
images[{"msg": msg, "field": field}] { msg := input.review.object.spec[field][_].name }
allowed(c) { c.name == "proxy" }
allowed(c) { c.image == "web:1" }
allowed(c) { input.review.object.kind == "Pod" }
image_of(c) = c.image { c.ports } else = c.name { c.name } else = "none"
`
	for body, isReusedForSiblings := range map[string]bool{
		`endswith(pod.spec.containers[_].image, ":never"); msg := pod.metadata.name`:        true,
		`endswith(pod.spec.containers[_].image, ":latest"); msg := pod.metadata.name`:       false,
		`c := containers[_]; not is_exempt(c); c.securityContext.privileged; msg := c.name`: true,
		`msg := concat(",", [c.name | containers[c]])`:                                      true,
		`msg := mixed[_].name`: false,
		`containers[{"name": "init", "image": "init:1"}]; msg := "found"`:                                  false,
		`msg := by_name.main.image`:                                                                        false,
		`spec.hostPID; msg := "pid"`:                                                                       false,
		`has_field(pod.spec.containers[_].securityContext, "tty"); msg := "tty"`:                           true,
		`same(pod.spec.containers[0].volumeMounts, pod.spec.containers[1].volumeMounts); msg := "same"`:    false,
		`msg := image_of(pod.spec.containers[_])`:                                                          true,
		`msg := object.get(object.get(input, "review", {}), ["object", "metadata", "labels", "app"], "-")`: true,
		`msg := object.get(pod.metadata, pod.spec.containers[0].name, "-")`:                                true,
		`list := [c | c := pod.spec.containers[_]; not c.ports]; count(list) > 0; msg := list[0].name`:     true,
		`keys := {k | pod.metadata.labels[k]}; msg := sprintf("%v", [keys - {"app"}])`:                     true,
		`every c in pod.spec.containers { c.image != "" }; msg := "all"`:                                   true,
		`some i, c in pod.spec.containers; "KILL" in c.securityContext.capabilities.add; msg := c.name`:    true,
		`a = pod.spec.containers[0].image; a = pod.spec.containers[_].image; msg := a`:                     true,
		`{"containerPort": p} = pod.spec.containers[_].ports[_]; msg := format_int(p, 10)`:                 true,
		`is_number(pod.spec.priority); count(pod.spec.volumes) == 1; msg := type_name(pod.spec.hostPID)`:   true,
		`images[{"msg": msg, "field": "containers"}]`:                                                      true,
		`allowed(pod.spec.containers[_]); msg := "allowed"`:                                                true,
		`has_field(pod.spec.volumes[_], ["hostPath", "nfs"][_]); msg := "volume"`:                          true,
		`msg := object.get(pod.metadata.labels, ["app", "tier", ["app"], 1][_], "-")`:                      true,
		`walk(pod.spec, [_, true]); msg := "true"`:                                                         false,
		`input[_].object.spec.hostPID; msg := "pid"`:                                                       false,
		`containers[_].tty with input.parameters as {}; msg := "tty"`:                                      false,
		`not data.inventory.cluster; msg := "alone"`:                                                       false,
		`time.now_ns() > 0; msg := "late"`:                                                                 false,
		`msg := uuid.rfc4122("a")`:                                                                         false,
	} {
		t.Run(body, func(t *testing.T) {
			program, err := Compile("package test\nimport future.keywords\n"+helpers+"violation[{\"msg\": msg}] {\npod := input.review.object\n"+body+"\n}", nil, "")
			if err != nil || program.unsupported != nil {
				t.Fatal(err, program)
			}
			r := &reuser{t: t, program: program, parameters: map[string]any{"images": []any{"init:1"}}}
			r.check(reusetest.Pod("aaaaa"))
			if reused := r.check(reusetest.Pod("bbbbb")); reused != isReusedForSiblings {
				t.Errorf("reuse for a sibling pod is %t", reused)
			}
			for _, variation := range reusetest.Variations(reusetest.Pod("aaaaa")) {
				r.check(variation)
			}
		})
	}
}

func TestTheOrderOfValuesIsThatOfOPA(t *testing.T) {
	pods := append(reusetest.Variations(reusetest.Pod("a")), reusetest.Pod("a"))
	for i, a := range pods {
		for _, b := range slices.Concat(pods[i:min(i+4, len(pods))], pods[len(pods)-1:]) {
			if got, want := reuse.Compare(content.Decoded(a), content.Decoded(b)), ValueOf(a).Compare(ValueOf(b)); got*want <= 0 && got != want {
				t.Fatalf("got %d, want %d, for %v and %v", got, want, a, b)
			}
		}
	}
}
