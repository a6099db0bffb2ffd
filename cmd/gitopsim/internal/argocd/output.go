package argocd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// outputFormat is the value of --output.
type outputFormat struct {
	name    string
	choices []string
}

// addOutputFlag adds --output. The first choice is the default.
func addOutputFlag(cmd *cobra.Command, choices ...string) *outputFormat {
	f := &outputFormat{name: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", "output format")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // cannot fail: the flag was just defined
	return f
}

func (f *outputFormat) String() string { return f.name }

func (f *outputFormat) Type() string { return strings.Join(f.choices, "|") }

func (f *outputFormat) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return fmt.Errorf("unknown output format: %s; want %s", name, f.Type())
	}
	f.name = name
	return nil
}

// isStructured reports whether the format is JSON or YAML.
func (f *outputFormat) isStructured() bool { return f.name == "json" || f.name == "yaml" }

// print encodes the value as JSON or YAML. For any other format it calls printText.
func (f *outputFormat) print(out io.Writer, value any, printText func()) error {
	switch f.name {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	case "yaml":
		text, err := yaml.Marshal(value)
		fmt.Fprintf(out, "%s", text)
		return err
	}
	printText()
	return nil
}

// table holds rows of cells, which are printed in aligned columns.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// dropLastColumns removes the given number of columns from the end of each row.
func (t table) dropLastColumns(columns int) table {
	for i, row := range t {
		t[i] = row[:len(row)-columns]
	}
	return t
}

func (t table) print(out io.Writer) {
	var text bytes.Buffer
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\n", " ", "\t", " ")
	for _, row := range t {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine.Replace(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // cannot fail: it writes to a buffer
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
}

// fieldPrinter prints one label and value per line, with the values aligned.
type fieldPrinter struct {
	out   io.Writer
	width int
}

func newSummaryPrinter(out io.Writer) fieldPrinter { return fieldPrinter{out, 20} }

func (s fieldPrinter) field(label string, value any) {
	fmt.Fprintln(s.out, strings.TrimRight(fmt.Sprintf("%-*s%v", s.width, label, value), " "))
}

// optional prints the field only if its value is not empty.
func (s fieldPrinter) optional(label, value string) {
	if value != "" {
		s.field(label, value)
	}
}

// list prints each value on its own line, with the label on the first.
func (s fieldPrinter) list(label string, values []string) {
	if len(values) == 0 {
		values = []string{none}
	}
	for _, value := range values {
		s.field(label, value)
		label = ""
	}
}

const none = "<none>"

func mapToStrings[T any](items []T, toString func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = toString(item)
	}
	return words
}
