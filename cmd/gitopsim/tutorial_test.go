package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestTutorial follows docs/tutorial.md from top to bottom, by translating it to a testscript.
//
// In a console block, a line that starts with "$ " is a command. The lines below it must appear
// in the command's output, in that order, and "..." in them matches any text. A command must
// succeed, unless "$ echo $?" follows it with another exit status. A yaml block is saved to the
// path in the comment on its first line. Other blocks, such as the go install command, are not run.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	script := filepath.Join(t.TempDir(), "tutorial.txtar")
	if err := os.WriteFile(script, []byte(tutorialScript(t, string(page))), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: []string{script},
		Setup: setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"up": scriptUp, "clone": scriptCloneURL, "status": scriptStatus, "output": scriptOutput,
		},
	})
}

var codeBlock = regexp.MustCompile("(?ms)^```(console|yaml)\n(.*?)^```$")

// tutorialScript translates the page's code blocks to a txtar archive: the commands, then the files.
func tutorialScript(t *testing.T, page string) string {
	var commands, files strings.Builder
	for i, block := range codeBlock.FindAllStringSubmatch(strings.ReplaceAll(page, "\r\n", "\n"), -1) {
		language, text := block[1], block[2]
		if language == "console" {
			for _, command := range parseConsole(t, text) {
				commands.WriteString(command.script())
			}
			continue
		}
		firstLine, _, _ := strings.Cut(text, "\n")
		path, ok := strings.CutPrefix(firstLine, "# ")
		if !ok {
			t.Fatalf("a yaml block must start with a comment that gives its path:\n%s", text)
		}
		// The file is copied into place at this point, because the tutorial overwrites some files.
		fmt.Fprintf(&commands, "cp .blocks/%d %s\n", i, path)
		fmt.Fprintf(&files, "-- .blocks/%d --\n%s", i, text)
	}
	if commands.Len() == 0 {
		t.Fatal("the tutorial has no commands")
	}
	return commands.String() + files.String()
}

// tutorialCommand is a command in a console block, with the result that the page shows.
type tutorialCommand struct {
	line       string
	output     []string
	exitStatus string
}

func parseConsole(t *testing.T, block string) []tutorialCommand {
	before, entries, ok := strings.Cut(block, "$ ")
	if !ok || before != "" {
		t.Fatalf("a console block must start with a command:\n%s", block)
	}
	var commands []tutorialCommand
	for entry := range strings.SplitSeq(strings.TrimSpace(entries), "\n$ ") {
		lines := strings.Split(entry, "\n")
		if lines[0] == "echo $?" && len(lines) == 2 && len(commands) > 0 {
			commands[len(commands)-1].exitStatus = lines[1]
		} else {
			commands = append(commands, tutorialCommand{line: lines[0], output: lines[1:], exitStatus: "0"})
		}
	}
	return commands
}

// script returns the testscript lines that run the command and check its output.
func (c tutorialCommand) script() string {
	var run string
	switch {
	case strings.HasPrefix(c.line, "gitopsim up "):
		run = strings.TrimPrefix(c.line, "gitopsim ") + "\noutput -file up.log"
	case strings.HasPrefix(c.line, "git clone "):
		run = strings.TrimPrefix(c.line, "git ") + "\noutput"
	case strings.HasPrefix(c.line, "mkdir "):
		run = c.line + "\noutput"
	case c.exitStatus != "0":
		run = "status " + c.exitStatus + " " + c.line + "\noutput"
	default:
		run = "exec " + c.line + "\noutput"
	}
	for _, line := range c.output {
		run += " '" + strings.ReplaceAll(line, "'", "''") + "'"
	}
	return run + "\n"
}

// scriptCloneURL is the command "clone URL". It clones the URL that up printed, which must
// differ from the given one only in the placeholders TOKEN and PORT.
func scriptCloneURL(ts *testscript.TestScript, _ bool, args []string) {
	pattern := strings.NewReplacer("TOKEN", `\S+`, "PORT", `\d+`).Replace(regexp.QuoteMeta(args[0]))
	url := regexp.MustCompile(pattern).FindString(ts.ReadFile("up.log"))
	if url == "" {
		ts.Fatalf("up did not print a URL like %s", args[0])
	}
	ts.Check(ts.Exec("git", "clone", url))
}

// scriptOutput is the command "output [-file FILE] LINE...". It requires the lines, in order, in the
// file or else in the last command's output. Any run of spaces matches any other, because the
// width of a table's columns depends on generated names.
func scriptOutput(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile("stdout") + ts.ReadFile("stderr")
	if len(args) >= 2 && args[0] == "-file" {
		text, args = ts.ReadFile(args[1]), args[2:]
	}
	for _, line := range args {
		if line == "..." {
			continue
		}
		pattern := strings.Join(strings.Fields(regexp.QuoteMeta(line)), " *")
		match := regexp.MustCompile(`(?m)^ *` + strings.ReplaceAll(pattern, `\.\.\.`, ".*") + ` *$`).FindStringIndex(text)
		if match == nil {
			ts.Fatalf("the tutorial shows %q, which is not in the rest of the output:\n%s", line, text)
		}
		text = text[match[1]:]
	}
}
