package main

import "github.com/spf13/cobra"

// addCompletion adds cobra's own completion command, with examples.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it cannot fail, because the command has just been added
	completion.Example = "  source <(gitopsim completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  " + shell.CommandPath()
	}
}
