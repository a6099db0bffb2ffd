package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
	"github.com/gitopsim/gitopsim/store"
)

// Scenario is a scenario file that has been read and validated.
type Scenario struct {
	// Name is the file's name without its folder and its extension.
	Name        string
	File        string
	Description string

	parsed *scenario.Scenario
	text   string
}

// Result is the outcome of running a scenario.
type Result struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Passed bool   `json:"passed"`
	Seed   uint64 `json:"seed"`
	// Digest is the same for every run of the same scenario with the same seed.
	Digest string `json:"digest"`
	// VirtualSeconds is how much time was simulated.
	VirtualSeconds float64 `json:"virtualSeconds"`
	// Failure says why the scenario failed. If a step failed, it begins with that step's file and line.
	Failure string `json:"failure,omitempty"`
	// Notices lists the things that the scenario relied on and that are not modelled.
	Notices []string `json:"notices,omitempty"`
	// Search is set by [Scenario.Search].
	Search *Finds `json:"search,omitempty"`

	end    *store.View
	masker *secrets.Masker
}

// LoadScenarios reads scenario files. For a folder, it reads the scenarios among the .yaml and .yml files below it,
// and passes over manifests, charts and other files. The error reports every malformed scenario, with the line of
// the mistake.
func LoadScenarios(paths ...string) ([]*Scenario, error) {
	var scenarios []*Scenario
	var errs []error
	for _, path := range paths {
		found, err := loadPath(path)
		scenarios, errs = append(scenarios, found...), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return scenarios, nil
}

func loadPath(path string) ([]*Scenario, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; name a scenario file, or a folder of them", path)
	} else if err != nil {
		return nil, err
	} else if info.IsDir() {
		return loadFolder(path)
	}
	s, err := loadScenario(path)
	return []*Scenario{s}, err
}

func loadFolder(folder string) ([]*Scenario, error) {
	files, err := yamlFiles(folder)
	errs := []error{err}
	var scenarios []*Scenario
	for _, file := range files {
		data, err := scenario.ReadFile(file)
		if err == nil && scenario.Recognize(data) {
			var s *Scenario
			s, err = parseScenario(file, data)
			scenarios = append(scenarios, s)
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("%s holds no scenarios: none of its .yaml and .yml files has kind: Scenario", folder)
	}
	return withoutSharedInvariants(scenarios), nil
}

// withoutSharedInvariants drops each scenario that has only never and always steps, if another one includes it.
// On its own it would fail, because its objects do not exist.
func withoutSharedInvariants(scenarios []*Scenario) []*Scenario {
	included := map[string]bool{}
	for _, s := range scenarios {
		for _, step := range s.parsed.Steps {
			if step.Include != nil {
				included[filepath.Join(filepath.Dir(s.File), string(*step.Include))] = true
			}
		}
	}
	return slices.DeleteFunc(scenarios, func(s *Scenario) bool {
		return included[s.File] && !slices.ContainsFunc(s.parsed.Steps, func(step scenario.Step) bool { return !step.IsInvariant() })
	})
}

// yamlFiles lists the .yaml and .yml files below a folder, except for hidden ones.
func yamlFiles(path string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch extension := strings.ToLower(filepath.Ext(name)); {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && (extension == ".yaml" || extension == ".yml"):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .yaml or .yml files", path)
	}
	return files, err
}

func loadScenario(file string) (*Scenario, error) {
	data, err := scenario.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return parseScenario(file, data)
}

func parseScenario(file string, data []byte) (*Scenario, error) {
	parsed, err := scenario.Parse(file, data)
	if err != nil {
		return nil, err
	}
	name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	return &Scenario{Name: name, File: file, Description: parsed.Description, parsed: parsed, text: string(data)}, nil
}

// Run runs the scenario in a new in-memory cluster. A seed, start or profile in options overrides the file's. A
// failed step is reported in the Result; an error means that the scenario could not be run.
func (s *Scenario) Run(ctx context.Context, options Options) (Result, error) {
	c, err := New(s.withFileDefaults(options))
	if err != nil {
		return Result{}, err
	}
	steps := 0
	failure := s.parsed.PlayObserved(ctx, c.world, func() {
		steps++
		options.progress("%s: step %d, %s simulated", s.Name, steps, c.Now().Sub(c.world.Origin.Start).Round(time.Second))
	})
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	result := Result{
		Name: s.Name, File: s.File, Passed: failure == nil, Seed: c.world.Origin.Seed, Digest: c.Digest(),
		VirtualSeconds: c.Now().Sub(c.world.Origin.Start).Round(time.Millisecond).Seconds(), Notices: c.Notices(),
		end: c.world.Store.Published(), masker: c.world.Masker(c.world.Store.Published()),
	}
	if failure != nil {
		result.Failure = failure.Error()
	}
	return result, nil
}

// Update runs the scenario, and rewrites each failing expect step in the file to match the actual state. It
// reports whether the file changed.
func (s *Scenario) Update(ctx context.Context, options Options) (bool, error) {
	c, err := New(s.withFileDefaults(options))
	if err != nil {
		return false, err
	}
	text, err := s.parsed.Update(ctx, c.world, s.text)
	if err != nil || text == s.text {
		return false, err
	}
	updated, err := parseScenario(s.File, []byte(text))
	if err != nil {
		return false, fmt.Errorf("%s is left as it was, since rewriting it would break it: %w", s.File, err)
	}
	info, err := os.Stat(s.File)
	if err != nil {
		return false, err
	}
	*s = *updated
	return true, atomicwriter.WriteFile(s.File, []byte(text), info.Mode())
}

// withFileDefaults fills in the settings that options leaves out, and keeps the cluster in memory.
func (s *Scenario) withFileDefaults(options Options) Options {
	origin := s.parsed.Origin()
	options.Dir = ""
	options.Seed = cmp.Or(options.Seed, origin.Seed)
	options.Start = cmp.Or(options.Start, origin.Start)
	options.Profile = cmp.Or(options.Profile, origin.Profile)
	options.Facts = cmp.Or(options.Facts, s.parsed.FactsFile())
	options.KubeVersion = cmp.Or(options.KubeVersion, s.parsed.KubeVersion)
	return options
}
