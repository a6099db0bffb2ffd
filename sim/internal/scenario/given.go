package scenario

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// urlSyntax finds what may be the URL of a repository. It stops before the query of a Kustomize remote base.
var urlSyntax = regexp.MustCompile(`[^\s"',{}\[\]?#\\=]+/[^\s"',{}\[\]?#\\]+`)

// givenText is the text of every manifest, patch and committed file that a world has been given.
type givenText string

func givenTo(w *world.World) givenText {
	var all []string
	for _, in := range store.RecordsAt[input](w.Store.Published(), inputsTable).All("") {
		var steps []Step
		switch err := yaml.Unmarshal([]byte(in.Step), &steps); {
		case err != nil || len(steps) != 1:
			all = append(all, string(in.Created))
		case steps[0].Commit != nil:
			for path, content := range steps[0].Commit.Files {
				if content != nil {
					all = append(all, path, *content)
				}
			}
		case steps[0].Apply != nil:
			all = append(all, string(*steps[0].Apply))
		default:
			all = append(all, in.Step)
		}
	}
	return givenText(strings.Join(all, "\n"))
}

func (g givenText) hasWord(word string) bool {
	return regexp.MustCompile(`(^|[^A-Za-z])` + regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + `($|[^A-Za-z])`).MatchString(string(g))
}

// repositories returns the normalized form of everything that looks like a repository's URL.
func (g givenText) repositories() []string {
	var names []string
	for _, url := range urlSyntax.FindAllString(string(g), -1) {
		names = append(names, repos.NormalizeURL(url))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
