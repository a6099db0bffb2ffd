package scenario

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Update plays the scenario, and returns text, which is the content of its file, with each failing expect
// step rewritten to the actual values. The rewritten steps check the same fields, and all other lines are
// unchanged. Any other failure is returned as an error.
func (s *Scenario) Update(ctx context.Context, w *world.World, text string) (string, error) {
	var rewritten []Step
	err := s.playWith(ctx, NewSession(w), func(step Step, env stepEnv) error {
		failure := step.play(env)
		if failure == nil || step.Expect == nil || step.Fails != nil || isMistake(failure) {
			return failure
		}
		env.cluster, _ = w.Cluster(step.Cluster)
		corrected := slices.Clone(*step.Expect)
		for i, want := range corrected {
			if env.cluster == nil {
				return failure
			}
			failure := (&expectStep{want}).play(env)
			if failure == nil {
				continue
			}
			found, err := targetOf(want).find(env.reader())
			if err != nil || len(found) == 0 || isMistake(failure) {
				return failure
			}
			corrected[i].Data = withActualValues(want.Data, found[closest(want.Data, found)])
		}
		step.Expect = &corrected
		rewritten = append(rewritten, step)
		return nil
	})
	if err != nil {
		return "", err
	}
	lines := slices.Collect(strings.Lines(text))
	for _, step := range slices.Backward(rewritten) {
		if lines, err = replaceStep(lines, step); err != nil {
			return "", locate(s.File, step.Line, err)
		}
	}
	return strings.Join(lines, ""), nil
}

// withActualValues is like project, but keeps a field that is missing from got, and expects it to be null.
func withActualValues(want, got any) any {
	view := project(want, got)
	fields, isMap := view.(object)
	wantFields, _ := want.(object)
	actual, _ := got.(object)
	if isMap && actual != nil && !matches(want, got) {
		for key, value := range wantFields {
			fields[key] = withActualValues(value, actual[key])
		}
	}
	return view
}

// project reduces got to the fields that want mentions, and replaces each part that matches with the part
// from want.
func project(want, got any) any {
	if matches(want, got) {
		return want
	}
	if wanted, ok := containedItems(want, got); ok {
		items, _ := got.([]any)
		if len(items) == 0 {
			return nil
		}
		return object{containsKey: projectList(wanted, items)[:min(len(wanted), len(items))]}
	}
	switch want := want.(type) {
	case object:
		if fields, ok := got.(object); ok {
			view := object{}
			for key, value := range want {
				if _, present := fields[key]; present || value == nil {
					view[key] = project(value, fields[key])
				}
			}
			return view
		}
	case []any:
		if items, ok := got.([]any); ok {
			return projectList(want, items)
		}
	}
	return got
}

// projectList is project for lists. Each unpaired item of want is compared with the most similar unpaired
// item of got.
func projectList(want, got []any) []any {
	partner := matcher{}.pairItems(want, got)
	var left []any
	for j, item := range got {
		if !slices.Contains(partner, j) {
			left = append(left, item)
		}
	}
	view := []any{}
	for i, item := range want {
		switch {
		case partner[i] != unpaired:
			view = append(view, item)
		case len(left) > 0:
			best := closest(item, left)
			view = append(view, project(item, left[best]))
			left = slices.Delete(left, best, best+1)
		}
	}
	return append(view, left...)
}

// replaceStep replaces the YAML list item that starts at step.Line with the step.
func replaceStep(lines []string, step Step) ([]string, error) {
	first := step.Line - 1
	if first >= len(lines) || !strings.HasPrefix(strings.TrimLeft(lines[first], " "), "- ") {
		return nil, errors.New("cannot rewrite this step: its line must start with \"- \", and the file must be UTF-8")
	}
	indent := strings.Index(lines[first], "-")
	last := first
	for i := first + 1; i < len(lines); i++ {
		content := strings.TrimLeft(lines[i], " ")
		if strings.TrimSpace(content) == "" || strings.HasPrefix(content, "#") {
			continue
		}
		if len(lines[i])-len(content) <= indent {
			break
		}
		last = i
	}
	var replacement []string
	for line := range strings.Lines(encode([]Step{step})) {
		if strings.HasSuffix(lines[0], "\r\n") {
			line = strings.TrimSuffix(line, "\n") + "\r\n"
		}
		replacement = append(replacement, strings.Repeat(" ", indent)+line)
	}
	return slices.Replace(lines, first, last+1, replacement...), nil
}
