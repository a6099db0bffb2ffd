package sim_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gitopsim/gitopsim/sim"
)

func FuzzGitRequests(f *testing.F) {
	base := sim.Start(f, sim.Options{})
	sha, zero := base.Commit(shopRepo, sim.Files{"a": "b"}), strings.Repeat("0", 40)
	line := func(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
	push := line(zero + " " + sha + " refs/heads/next\x00report-status")
	for _, request := range []string{
		"", "0000", "ffff", "0001",
		line("want "+sha+"\n") + "0000" + line("have "+zero+"\n") + line("done\n"),
		line("want "+sha+"\n") + line("deepen 1\n") + "0000",
		line(sha+" "+zero+" refs/heads/main\x00report-status") + "0000",
		line(zero+" "+strings.Repeat("1", 40)+" refs/heads/../x\x00") + "0000",
		push + "0000",
		push + "0000PACK\x00\x00\x00\x02\xff\xff\xff\xff",
		push + "0000PACK\x00\x00\x00\x02\x00\x00\x00\x01\xbf\xff\xff\xff\xff\xff\x7f",
	} {
		f.Add([]byte(request), true)
		f.Add([]byte(request), false)
	}
	f.Fuzz(func(t *testing.T, request []byte, pushing bool) {
		c, service := base.Fork(t).Cluster, "git-upload-pack"
		if pushing {
			service = "git-receive-pack"
		}
		if err := c.ToolAPI().ServeGit(io.Discard, shopRepo, service, bytes.NewReader(request)); err != nil && strings.Contains(err.Error(), "internal error") {
			t.Fatal(err)
		}
		if err := c.ToolAPI().ServeGit(io.Discard, shopRepo, "git-upload-pack", nil); err != nil {
			t.Errorf("the repository can no longer be listed: %v", err)
		}
	})
}
