package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// editedLine is a line that the change adds or edits. For a removal, it is the line that now follows, with the
// removed text.
type editedLine struct {
	report.Place
	text string
}

// clue is a field that the change edits in a rendered object.
type clue struct {
	key, value string
	// atFault is true if the problem names the field.
	atFault bool
}

// blame moves a new problem to the line of the change that most likely causes it. An object can be made of a
// base, a patch, a template and a value, and only its edited line is of use to a reviewer.
//
// Each edited line in the app's files is scored by the keys and new values of the object's edited fields that
// it holds. For replicas: 3 -> -3, a patch's line "replicas: -3" has both, and a values file's "count: -3" has one.
func (c *Change) blame(app *state.App, p state.Problem, at report.Place) report.Place {
	if p.Rule == state.Render && p.Line > 0 && slices.Contains(c.Files, p.File) {
		return at // the renderer knows best
	}
	files, clues, documents := c.suspects(app, p)
	if p.Rule == state.UnknownValue && p.File != "" {
		files = []string{p.File}
	}
	best, bestScore := at, 0
	var first report.Place
	for _, file := range files {
		for _, line := range c.editedLines(file) {
			inDocument, elsewhere := c.locate(line.Place, documents)
			if elsewhere {
				continue // it is another object's line
			}
			score := scoreOf(line.text, clues)
			if inDocument {
				score++
			}
			if first = cmp.Or(first, line.Place); score > bestScore {
				best, bestScore = line.Place, score
			}
		}
	}
	whole := p.Object.Kind != "" && c.editsOf(app.Ref).byRef[p.Object].before.Unstructured == nil && p.Related.Kind == "" && slices.Contains(c.Files, at.File)
	switch {
	case whole && bestScore <= 1: // every line of a new object is edited
		return c.lineOfField(app, at, p.Field)
	case bestScore == 0 && len(files) == 1 && p.Rule != state.Deletion:
		return cmp.Or(first, at)
	}
	return best
}

// suspects returns the changed files that can have caused a problem, the edited fields to look for in them, and
// the places of the manifests that those fields are in.
func (c *Change) suspects(app *state.App, p state.Problem) (files []string, clues []clue, documents []report.Place) {
	consider := func(owner *state.App, object apiserver.Ref) {
		edits := c.editsOf(owner.Ref)
		if change, edited := edits.byRef[object]; edited {
			files, documents = append(files, edits.files...), append(documents, change.after.Place)
			clues = append(clues, cluesIn("", contentOf(change.before), contentOf(change.after), p.Field)...)
		}
	}
	for _, object := range []apiserver.Ref{p.Object, p.Related} {
		for _, owner := range c.apps() {
			if object.Kind != "" && (owner.Ref == app.Ref || object == p.Related) {
				consider(owner, object)
			}
		}
	}
	if p.Object.Kind == "" {
		files = append(files, c.editsOf(app.Ref).files...)
	}
	for child := app; child.Parent != nil && c.editsOf(child.Ref).specEdited; child = child.Parent {
		consider(child.Parent, child.Ref) // the app's own spec may hold the values or the patch
	}
	if p.Field != "" {
		clues = append(clues, clue{key: diagnose.LastKey(p.Field), atFault: true})
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return !c.HeadFiles.Has(file) }), clues, documents
}

func contentOf(o state.Object) any {
	if o.Unstructured == nil {
		return nil
	}
	return o.Object
}

// cluesIn lists the fields that differ between two values at a path. For a new object it lists only those at fault.
func cluesIn(path string, before, after any, atFault string) (clues []clue) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	switch now := after.(type) {
	case map[string]any:
		old, _ := before.(map[string]any)
		for key := range now {
			clues = append(clues, cluesIn(strings.TrimPrefix(path+"."+key, "."), old[key], now[key], atFault)...)
		}
		for key := range old {
			if _, kept := now[key]; !kept {
				clues = append(clues, clue{key: key})
			}
		}
		if path == "" && before == nil {
			return slices.DeleteFunc(clues, func(c clue) bool { return !c.atFault })
		}
	case []any:
		old, _ := before.([]any)
		for i := range now {
			var earlier any
			if i < len(old) {
				earlier = old[i]
			}
			clues = append(clues, cluesIn(fmt.Sprintf("%s[%d]", path, i), earlier, now[i], atFault)...)
		}
	case nil:
	default:
		named := atFault != "" && strings.HasPrefix(listIndex.ReplaceAllString(path, ""), listIndex.ReplaceAllString(atFault, ""))
		clues = append(clues, clue{key: diagnose.LastKey(path), value: fmt.Sprint(now), atFault: named})
	}
	return clues
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// scoreOf rates a line by the clue that it fits best.
func scoreOf(line string, clues []clue) (best int) {
	key, value, _ := strings.Cut(strings.TrimLeft(line, " -"), ":")
	value = strings.Trim(value, ` "'`)
	for _, c := range clues {
		score := 0
		if strings.Trim(key, `"'`) == c.key || strings.Contains(value, c.key+":") {
			score += 2
		}
		// A value may be a part of the field, as a tag is of an image.
		if c.value != "" && (strings.Contains(line, c.value) || len(value) > 1 && strings.Contains(c.value, value)) {
			score += 2
		}
		if c.atFault {
			score *= 3
		}
		best = max(best, score)
	}
	return best
}

// locate reports whether a line is in one of some YAML documents, or else in another document of their files.
func (c *Change) locate(line report.Place, documents []report.Place) (inside, elsewhere bool) {
	for _, document := range documents {
		if document.File != line.File {
			continue
		}
		if document.Line == 0 || line.Line >= document.Line && line.Line <= endOfDocument(c.linesOf(line.File), document.Line) {
			return true, false
		}
		elsewhere = true
	}
	return false, elsewhere
}

func endOfDocument(lines []string, start int) int {
	for number := start + 1; number <= len(lines); number++ {
		if strings.HasPrefix(lines[number-1], "---") {
			return number
		}
	}
	return len(lines)
}

func (c *Change) linesOf(file string) []string {
	text, _ := c.HeadFiles.Read(file) // a file that cannot be read has no line to blame
	return splitLines(text)
}

func splitLines(text []byte) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"), "\n")
}

func (c *Change) editedLines(file string) []editedLine {
	if lines, known := c.edited[file]; known {
		return lines
	}
	text, _ := c.BaseFiles.Read(file) // a new file has none
	before, after := splitLines(text), c.linesOf(file)
	var lines []editedLine
	for _, op := range difflib.NewMatcher(before, after).GetOpCodes() {
		switch op.Tag {
		case 'r', 'i':
			for j := op.J1; j < op.J2; j++ {
				lines = append(lines, editedLine{report.Place{File: file, Line: j + 1}, after[j]})
			}
		case 'd':
			lines = append(lines, editedLine{report.Place{File: file, Line: min(op.J1+1, len(after))}, before[op.I1]})
		}
	}
	c.edited[file] = lines
	return lines
}

// lineOfField narrows a manifest's place to the line of a field such as spec.ports[0].port, if only one line
// of the document sets that key.
func (c *Change) lineOfField(app *state.App, at report.Place, field string) report.Place {
	if field == "" || app.Pinned != "" {
		return at
	}
	lines, found := c.linesOf(at.File), 0
	sets := regexp.MustCompile(`^[^#]*?(^|[\s{,"'])` + regexp.QuoteMeta(diagnose.LastKey(field)) + `["']?:`)
	end := len(lines)
	if at.Line > 0 {
		end = endOfDocument(lines, at.Line)
	}
	for number := max(at.Line, 1); number <= end; number++ {
		if !sets.MatchString(lines[number-1]) {
			continue
		}
		if found > 0 {
			return at
		}
		found = number
	}
	at.Line = cmp.Or(found, at.Line)
	return at
}
