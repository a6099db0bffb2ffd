package source

import (
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

const ignoreFile = ".sourceignore"

// gitFiles are always left out of an artifact, unless a rule takes them back in.
var gitFiles = []string{".git/", ".gitignore", ".gitmodules", ".gitattributes"}

// defaultRules apply only to a source that has no rule of its own.
var defaultRules = []string{
	"*.jpg", "*.jpeg", "*.gif", "*.png", "*.wmv", "*.flv", "*.tar.gz", "*.zip",
	".github/", ".circleci/", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml", "cloudbuild.yaml",
	"codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml",
}

// ignoreRules returns the function that reports whether an entry is left out of the artifact. The last rule that
// matches decides: those of spec.ignore come after those of the .sourceignore files.
func ignoreRules(files *filetree.Tree, specIgnore string) (func(filetree.Entry) bool, error) {
	rules, err := readIgnoreFiles(files.WithEmptyLog())
	if rules = append(rules, parseRules(strings.Split(specIgnore, "\n"), nil)...); len(rules) == 0 {
		rules = parseRules(defaultRules, nil)
	}
	matcher := gitignore.NewMatcher(append(parseRules(gitFiles, nil), rules...))
	return func(entry filetree.Entry) bool {
		return matcher.Match(strings.Split(entry.Path, "/"), entry.Kind != filetree.File)
	}, err
}

// readIgnoreFiles returns the rules of every .sourceignore. A folder's rules come after its parent's.
func readIgnoreFiles(files *filetree.Tree) ([]gitignore.Pattern, error) {
	var found [][]string
	err := filetree.Walk(files, ".", func(entry filetree.Entry) error {
		if entry.Kind == filetree.File && entry.Name() == ignoreFile {
			found = append(found, strings.Split(entry.Path, "/"))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, func(a, b []string) int { return len(a) - len(b) })
	var rules []gitignore.Pattern
	for _, elements := range found {
		text, err := files.ReadUnchecked(path.Join(elements...))
		if err != nil {
			return nil, err
		}
		rules = append(rules, parseRules(strings.Split(string(text), "\n"), elements[:len(elements)-1])...)
	}
	return rules, nil
}

// parseRules parses the lines of an ignore file that is in the given folder.
func parseRules(lines, folder []string) []gitignore.Pattern {
	var rules []gitignore.Pattern
	for _, line := range lines {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			rules = append(rules, gitignore.ParsePattern(strings.TrimSuffix(line, "\r"), folder))
		}
	}
	return rules
}

func startsWithBOM(files *filetree.Tree, name string) bool {
	text, _ := files.WithEmptyLog().ReadUnchecked(name) // a file that is absent has none
	return strings.HasPrefix(string(text), "\uFEFF")
}
