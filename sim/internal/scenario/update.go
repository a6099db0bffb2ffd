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
	err := s.playWith(ctx, w, func(step Step, env stepEnv) error {
		failure := step.play(env)
		if failure == nil || step.Expect == nil || step.Fails != nil {
			return failure
		}
		env.cluster, _ = w.Cluster(step.Cluster)
		corrected := slices.Clone(*step.Expect)
		for i, want := range corrected {
			if env.cluster == nil {
				return failure
			}
			_, found, err := env.find(want)
			if err != nil || len(found) == 0 {
				return (&expectStep{want}).play(env)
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
	if isMap && !matches(want, got) {
		for key, value := range wantFields {
			fields[key] = withActualValues(value, actual[key])
		}
	}
	return view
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
