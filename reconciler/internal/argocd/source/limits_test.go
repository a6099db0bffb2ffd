package source_test

import (
	"archive/tar"
	"bytes"
	"strings"
	"testing"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

func TestOversizedSourcesAreRejected(t *testing.T) {
	const app = "path: app"
	wide := "s: &s " + strings.Repeat("x", 1<<20) + "\nl: [" + strings.Repeat("*s, ", 4000) + "]\n"
	expands, nests := outcome{err: "aliases expand to more than the limit"}, outcome{err: "nested deeper than the limit"}
	kustomized := func(text string) files { return files{"app/kustomization.yaml": "resources: [a]", "app/a": text} }
	runExamples(t, []example{
		{name: "manifest", files: files{"app/a.yaml": wide}, source: app, outcome: expands},
		{name: "resource", files: kustomized(wide), source: app, outcome: outcome{err: expands.err, file: "app/a", line: 2}},
		{name: "resource that contains itself", files: kustomized("a: &a [*a]"), source: app, outcome: nests},
		{name: "deep resource", files: kustomized(strings.Repeat("{a: ", 4000) + strings.Repeat("}", 4000)), source: app, outcome: nests},
		{name: "inline patch", files: files{"app/kustomization.yaml": "patches: [{patch: 'a: &a [*a]'}]"}, source: app, outcome: nests},
		{name: "values", files: with(chartOf(), "app/values.yaml", wide), source: app, outcome: expands},
		{name: "override file", files: files{"app/.argocd-source.yaml": strings.Repeat("#", 2<<20)}, source: app, outcome: outcome{err: "limit of 1 MiB"}},
		{name: "glob", files: chartOf(), source: "{path: app, helm: {valueFiles: ['" + strings.Repeat("{,}", 60) + "*.x']}}", outcome: outcome{err: "limit of 1000 combinations"}},
		{name: "inline values", files: chartOf(), source: "{path: app, helm: {values: 'a: &a [*a]'}}", outcome: nests},
		{name: "template's output", files: chartOf(`s: &s {{ repeat 1000000 "x" }}`, `l: [{{ repeat 4000 "*s, " }}]`), source: app, outcome: expands},
	})
}

func TestAGeneratorsFilesCountWithTheirAliases(t *testing.T) {
	wide, repos := "s: &s "+strings.Repeat("x", 9000)+"\nl: ["+strings.Repeat("*s, ", 1000)+"]\n", localRepos{}
	head := repos.commit(t, shopURL, files{"a.yaml": wide, "b.yaml": wide})
	_, err := source.New(source.Options{Repositories: repos}).Files(shopURL, head, source.Credentials{}, func(string) bool { return true })
	outcome{err: "larger than the limit of 16 MiB"}.expectError(t, err)
}

func TestOversizedArchiveIsRejectedBeforeUnpacking(t *testing.T) {
	var header bytes.Buffer
	must(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "a.yaml", Size: 1 << 32}))
	_, err := filetree.FromArchive(header.Bytes(), false)
	outcome{err: "the unpacked archive is larger than the limit of 100 MiB"}.expectError(t, err)
}
