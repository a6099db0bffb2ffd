package sim

import (
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

func TestWhySaysWhenACauseHasBeenDropped(t *testing.T) {
	c := Start(t, Options{})
	c.Apply("kind: Namespace\napiVersion: v1\nmetadata: {name: shop}")
	c.Settle()
	question := Question{Object: "serviceaccount/default", Namespace: "shop"}
	explanation, err := c.Cluster.Why(question)
	if err != nil || explanation.Dropped || len(explanation.Chain) != 2 {
		t.Fatalf("want the namespace and then its account; got %+v, %v", explanation, err)
	}
	// Each round fills the journal until it drops one more entry of the chain.
	for gone, link := range explanation.Chain {
		c.must(c.Cluster.world.Loop.Do(func() {
			for j := c.Cluster.world.Journal; ; j.Append(journal.Entry{Verb: journal.Created}) {
				if _, kept := j.Get(link.Sequence); !kept {
					return
				}
			}
		}))
		if got, err := c.Cluster.Why(question); err != nil || !got.Dropped || len(got.Chain) != 1-gone {
			t.Errorf("without %q: got %+v, %v", link.Text, got, err)
		}
	}
}
