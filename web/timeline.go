package web

import (
	"html/template"
	"io"
	"regexp"
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

// moduleSyntax matches the forms of import and export that the timeline's modules use.
var moduleSyntax = regexp.MustCompile(`(?m)^import .*$|^export `)

// WriteTimeline writes the dashboard's timeline as a self-contained HTML file. The changes must be given oldest
// first.
func WriteTimeline(w io.Writer, title string, changes []sim.Change) error {
	page, err := template.New("timeline").Parse(embeddedFile("timeline/file.html"))
	if err != nil {
		return err
	}
	// Inline modules cannot import each other, so they are concatenated, each after its dependencies.
	script := moduleSyntax.ReplaceAllString(concatFiles(
		"dom.js", "format.js", "icons.js", "widgets.js",
		"timeline/model.js", "timeline/chart.js", "timeline/list.js", "timeline/timeline.js", "timeline/file.js"), "")
	style := concatFiles("css/base.css", "css/widgets.css", "css/timeline.css")
	return page.Execute(w, struct {
		Title, Policy string
		Style, Script template.HTML
		Changes       []sim.Change
	}{
		Title: title, Policy: "default-src 'none'; script-src " + hashSource(script) + "; style-src " + hashSource(style),
		// Passing whole elements keeps the template from escaping their contents, which would break their hashes.
		Style: template.HTML("<style>" + style + "</style>"), Script: template.HTML(`<script type="module">` + script + "</script>"),
		Changes: append([]sim.Change{}, changes...),
	})
}

func concatFiles(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString(embeddedFile(name))
	}
	return text.String()
}
