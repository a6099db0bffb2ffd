package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

var checkFormats = []string{"text", "json", "junit", "markdown", "github", "sarif"}

// checkOutput is one report to write. An empty file means standard output.
type checkOutput struct{ format, file string }

// checkOutputs is the repeatable flag "-o FORMAT" or "-o FORMAT=FILE".
type checkOutputs []checkOutput

func (*checkOutputs) String() string { return "" }

func (*checkOutputs) Type() string { return "FORMAT[=FILE]" }

func (o *checkOutputs) Set(text string) error {
	format, file, toFile := strings.Cut(text, "=")
	if toFile && file != "" {
		file = filepath.Clean(file)
	}
	taken := slices.ContainsFunc(*o, func(other checkOutput) bool { return other.file == file })
	switch {
	case !slices.Contains(checkFormats, format):
		return fmt.Errorf("expected one of %s", strings.Join(checkFormats, "|"))
	case toFile && file == "":
		return errors.New("expected a file's name after =")
	case taken && toFile:
		return errors.New("another format already goes to that file")
	case taken:
		return fmt.Errorf("another format already goes to standard output; name a file, as in %s=FILE", format)
	}
	*o = append(*o, checkOutput{format, file})
	return nil
}

// write writes every report. Standard output gets the text report, unless it was given another format.
func (o checkOutputs) write(stdout io.Writer, rehearsal sim.Rehearsal, verbose bool) (err error) {
	printed := "text"
	for _, output := range o {
		if output.file == "" {
			printed = output.format
		} else {
			err = errors.Join(err, output.save(rehearsal, verbose))
		}
	}
	return errors.Join(err, writeCheck(stdout, rehearsal, printed, verbose))
}

func (o checkOutput) save(rehearsal sim.Rehearsal, verbose bool) error {
	var report bytes.Buffer
	if err := writeCheck(&report, rehearsal, o.format, verbose); err != nil {
		return err
	}
	if err := os.WriteFile(o.file, report.Bytes(), 0o644); err != nil {
		return fmt.Errorf("%w; give -o %s= a file that can be written", err, o.format)
	}
	return nil
}

func writeCheck(out io.Writer, rehearsal sim.Rehearsal, format string, verbose bool) error {
	result := rehearsal.Report
	switch format {
	case "json":
		return writeJSON(out, rehearsal)
	case "sarif":
		return writeJSON(out, checkSARIF(result))
	case "junit":
		return checkJUnit(result).write(out)
	case "markdown":
		_, err := io.WriteString(out, checkMarkdown(result))
		return err
	case "github":
		_, err := io.WriteString(out, checkGitHub(result))
		return err
	}
	text := checkText{verbose: verbose, colour: terminalWidth(out) > 0 && os.Getenv("NO_COLOR") == ""}
	_, err := io.WriteString(out, text.report(result))
	return err
}
