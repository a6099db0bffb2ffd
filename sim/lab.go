package sim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/fixtures"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/store"
)

// The files in a lab's folder. Only the hint is optional.
const (
	sceneFile  = "scene.yaml"
	solvedFile = "solved.yaml"
	taskFile   = "task.txt"
	hintFile   = "hint.txt"
)

const labTable = "lab"

// ErrUnsolved is wrapped by the error that [Cluster.VerifyLab] returns when the task has not been done.
var ErrUnsolved = errors.New("not solved yet")

// Lab is an exercise. It has a scenario that sets it up (the scene), a task, and a scenario that checks the
// solution.
type Lab struct {
	Name string `json:"name"`
	// Summary is the description of the scene.
	Summary string `json:"summary"`
	Task    string `json:"task"`
	Hint    string `json:"hint,omitempty"`

	scene, solved *Scenario
}

// labRecord is what a cluster stores about its lab. The lab's folder may be gone by the time it is verified.
type labRecord struct {
	Lab        Lab    `json:"lab"`
	SolvedFile string `json:"solvedFile"`
	Solved     string `json:"solved"`
}

// LabNames lists the built-in labs.
func LabNames() []string {
	entries, _ := fs.ReadDir(fixtures.Labs, "labs") // reading embedded files cannot fail
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// LoadLab returns the built-in lab with the given name. Any other name is taken as the path of a lab's folder.
func LoadLab(name string) (*Lab, error) {
	if slices.Contains(LabNames(), name) {
		files, err := fs.Sub(fixtures.Labs, "labs/"+name)
		if err != nil {
			return nil, err
		}
		return readLab(files, name)
	}
	folder, err := filepath.Abs(name)
	if info, missing := os.Stat(name); err != nil || missing != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no lab %q; name a folder, or one of %s", name, strings.Join(LabNames(), ", "))
	}
	return readLab(os.DirFS(folder), folder)
}

func readLab(files fs.FS, folder string) (*Lab, error) {
	text := map[string]string{}
	for _, name := range []string{sceneFile, solvedFile, taskFile, hintFile} {
		data, err := fs.ReadFile(files, name)
		if err != nil && (name != hintFile || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("lab %s: %w; a lab has %s, %s and %s", folder, err, sceneFile, solvedFile, taskFile)
		}
		text[name] = string(data)
	}
	scene, sceneErr := parseScenario(filepath.Join(folder, sceneFile), []byte(text[sceneFile]))
	solved, solvedErr := parseScenario(filepath.Join(folder, solvedFile), []byte(text[solvedFile]))
	if err := errors.Join(sceneErr, solvedErr); err != nil {
		return nil, err
	}
	if !solved.parsed.CanFail() {
		return nil, fmt.Errorf("%s checks nothing, so the lab would always be solved; add an expect step", solved.File)
	}
	scene.parsed.AllowUnreadRepos = true // the task may be to create the app
	return &Lab{
		Name: filepath.Base(folder), Summary: strings.TrimSpace(scene.Description),
		Task: strings.TrimSpace(text[taskFile]), Hint: strings.TrimSpace(text[hintFile]), scene: scene, solved: solved,
	}, nil
}

// Duration returns how much virtual time the scene's advance steps take.
func (l *Lab) Duration() time.Duration {
	var total time.Duration
	for _, step := range l.scene.parsed.Steps {
		if step.Advance != nil {
			total += step.Advance.Duration.Duration
		}
	}
	return total
}

func (c *Cluster) currentLab() (labRecord, bool) {
	return store.RecordsAt[labRecord](c.world.Store.Published(), labTable).Get("", "")
}

// SetScene sets the cluster up for a lab, unless that has already been done. A cluster can hold only one lab. If
// the scene fails, the cluster is left as it was. Afterwards a rewind cannot go back past the scene's last write.
func (c *Cluster) SetScene(ctx context.Context, lab *Lab) error {
	switch current, started := c.currentLab(); {
	case lab.scene == nil:
		return fmt.Errorf("lab %s has no scene; get it from LoadLab", lab.Name)
	case started && current.Lab.Name != lab.Name:
		return fmt.Errorf("this cluster holds the lab %s; give %s a state folder of its own", current.Lab.Name, lab.Name)
	case !started:
		if err := c.playScene(ctx, lab); err != nil {
			return err
		}
	}
	record := labRecord{Lab: Lab{Name: lab.Name, Summary: lab.Summary, Task: lab.Task, Hint: lab.Hint}, SolvedFile: lab.solved.File, Solved: lab.solved.text}
	put := func(s *store.Store) { store.RecordsIn[labRecord](s, labTable).Put("", "", record) }
	if _, started := c.currentLab(); started {
		return c.world.Loop.Do(func() { put(c.world.Store) })
	}
	return c.world.Loop.Do(func() { c.world.Loop.Pin(put) })
}

// playScene plays a lab's scene, and undoes it if it fails. A scene may overwrite what a user has done to the
// cluster, so that is first kept as a snapshot.
func (c *Cluster) playScene(ctx context.Context, lab *Lab) error {
	before, err := c.world.Snapshot()
	if err != nil {
		return err
	}
	if scenario.HasInputs(before) {
		if err := c.backUpAs(BeforeLab)(before); err != nil {
			return err
		}
		c.options.warn("the lab is set up in a cluster that has been used; its earlier state is kept as the snapshot " + BeforeLab)
	}
	if err := lab.scene.parsed.Play(ctx, c.world); err != nil {
		noBackup := func(*store.View) error { return nil }
		return errors.Join(fmt.Errorf("setting the scene of lab %s: %w", lab.Name, err), c.world.Restore(before, noBackup))
	}
	return nil
}

var errNoLab = errors.New("this cluster has no lab; start one with 'gitopsim up --lab NAME'")

// Lab returns the name, task and hint of the cluster's lab.
func (c *Cluster) Lab() (*Lab, error) {
	current, started := c.currentLab()
	if !started {
		return nil, errNoLab
	}
	return &current.Lab, nil
}

// VerifyLab returns nil if the lab is solved. The check runs on a fork, so it can let time pass and break things
// without affecting the cluster.
func (c *Cluster) VerifyLab(ctx context.Context) error {
	current, started := c.currentLab()
	if !started {
		return errNoLab
	}
	solved, err := scenario.Parse(current.SolvedFile, []byte(current.Solved))
	if err != nil {
		return err
	}
	solved.OmitHistory = true
	fork, err := c.world.Fork()
	if err != nil {
		return err
	}
	if failure, failed := errors.AsType[*scenario.Error](solved.Play(ctx, fork)); failed && ctx.Err() == nil {
		if errors.Is(failure, scenario.ErrMistake) {
			return fmt.Errorf("the lab's check has a mistake: %w", failure)
		}
		return fmt.Errorf("%w. %s\n%w", ErrUnsolved, strings.TrimSpace(solved.Description), failure.Err)
	}
	return ctx.Err()
}
