package main

import (
	"bytes"
	"testing"

	"github.com/spf13/cobra"
)

func TestNoProgressWithoutATerminal(t *testing.T) {
	var out bytes.Buffer
	cmd := &cobra.Command{}
	cmd.SetErr(&out)
	progress := startProgress(cmd)
	progress.set("working")
	progress.stop()
	if progress.timer != nil || out.Len() > 0 {
		t.Errorf("progress was started, and wrote %q", &out)
	}
}

func TestTruncateToColumns(t *testing.T) {
	for text, want := range map[string]string{"shop": "shop", "shopping": "shopp", "été là": "été l", "配置文件": "配置"} {
		if got := truncateToColumns(text, 5); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
