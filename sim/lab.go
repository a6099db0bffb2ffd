package sim

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/fixtures"
	"github.com/gitopsim/gitopsim/store"
)

// Lab is an exercise: a scene to start from, and a task.
type Lab struct {
	Name string
	Task string

	scene *Scenario
}

// LoadLab returns the built-in lab of that name.
func LoadLab(name string) (*Lab, error) {
	folder := path.Join("labs", name)
	task, err := fs.ReadFile(fixtures.Labs, path.Join(folder, "task.txt"))
	if err != nil {
		entries, _ := fs.ReadDir(fixtures.Labs, "labs")
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return nil, fmt.Errorf("there is no lab %q; the labs are %s", name, strings.Join(names, ", "))
	}
	file := path.Join(folder, "scene.yaml")
	data, err := fs.ReadFile(fixtures.Labs, file)
	if err != nil {
		return nil, err
	}
	scene, err := parseScenario(file, data)
	return &Lab{Name: name, Task: string(task), scene: scene}, err
}

// Duration is how much virtual time setting the scene takes.
func (l *Lab) Duration() time.Duration {
	var total time.Duration
	for _, step := range l.scene.parsed.Steps {
		if step.Advance != nil {
			total += step.Advance.Duration.Duration
		}
	}
	return total
}

// SetScene prepares the cluster for a lab, unless it has been prepared for it before.
func (c *Cluster) SetScene(ctx context.Context, lab *Lab) error {
	const table = "labs"
	if _, done := store.RecordsAt[bool](c.world.Store.Published(), table).Get("", lab.Name); done {
		return nil
	}
	if err := lab.scene.parsed.Play(ctx, c.world); err != nil {
		return fmt.Errorf("setting the scene of lab %s: %w", lab.Name, err)
	}
	return c.world.Loop.Do(func() { store.RecordsIn[bool](c.world.Store, table).Put("", lab.Name, true) })
}
