package generate

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// matrix runs the second generator once for each set of parameters from the first.
func (r *Run) matrix(g *api.MatrixGenerator, depth int) ([]params, error) {
	if len(g.Generators) < 2 {
		return nil, errors.New("found less than two generators, Matrix support only two")
	} else if len(g.Generators) > 2 {
		return nil, errors.New("found more than two generators, Matrix support only two")
	}
	firsts, err := r.runNested(&g.Generators[0], nil, depth)
	if err != nil {
		return nil, fmt.Errorf("error failed to get params for first generator in matrix generator: %w", err)
	}
	var all []params
	for _, first := range firsts {
		seconds, err := r.runNested(&g.Generators[1], first, depth)
		if err != nil {
			return nil, fmt.Errorf("failed to get params for second generator in the matrix generator: %w", err)
		}
		if len(all)+len(seconds) > maxParams {
			return nil, ErrTooManyParams
		}
		for _, second := range seconds {
			pair, err := r.combine(first, second)
			if err != nil {
				return nil, fmt.Errorf("failed to combine string maps with merging params for the matrix generator: %w", err)
			}
			all = append(all, pair)
		}
	}
	return all, nil
}

// combine joins two sets of parameters. If they have different values for a key, the first wins with Go
// templates. With plain substitution that is an error.
func (r *Run) combine(first, second params) (params, error) {
	if r.Expander.GoTemplate {
		return overlay(second, first, "")
	}
	joined := make(params, len(first)+len(second))
	for key, value := range first {
		joined[key] = fmt.Sprint(value)
	}
	for _, key := range sortedKeys(second) {
		text := fmt.Sprint(second[key])
		if earlier, taken := joined[key]; taken && earlier != text {
			return nil, fmt.Errorf("found duplicate key %s with different value, a: %s ,b: %s", key, earlier, text)
		}
		joined[key] = text
	}
	return joined, nil
}

// merge returns one set of parameters for each set from the first generator. Later generators only override
// values, and the last one wins.
func (r *Run) merge(g *api.MergeGenerator, depth int) ([]params, error) {
	if len(g.Generators) < 2 {
		return nil, errors.New("found less than two generators, Merge requires two or more")
	}
	layers := make([][]params, len(g.Generators))
	for i := range g.Generators {
		var err error
		if layers[i], err = r.runNested(&g.Generators[i], nil, depth); err != nil {
			return nil, fmt.Errorf("error getting param sets from generators: error getting params from generator %d of %d: %w", i+1, len(layers), err)
		}
	}
	merged, indexOf := layers[0], map[string]int{}
	for i, layer := range layers {
		identities, err := mergeKeyValues(layer, g.MergeKeys)
		if err != nil {
			return nil, fmt.Errorf("error getting param sets by merge key: %w", err)
		}
		for j, identity := range identities {
			if i == 0 {
				indexOf[identity] = j
			} else if index, ok := indexOf[identity]; ok {
				if merged[index], err = overlay(merged[index], layer[j], ""); err != nil {
					return nil, err
				}
			}
		}
	}
	return merged, nil
}

// mergeKeyValues returns, for each set of parameters, its values for the merge keys as JSON. A key is never
// looked up in a nested map, so with Go templates "values.x" matches nothing.
func mergeKeyValues(all []params, keys []string) ([]string, error) {
	if len(keys) == 0 {
		return nil, errors.New("no merge keys were specified, Merge requires at least one")
	}
	identities, seen := make([]string, len(all)), map[string]bool{}
	for i, p := range all {
		picked := params{}
		for _, key := range keys {
			picked[key] = p[key]
		}
		data, err := json.Marshal(picked)
		if err != nil {
			return nil, err
		}
		identities[i] = string(data)
		if seen[identities[i]] {
			return nil, fmt.Errorf("the parameters from a generator were not unique by the given mergeKeys, Merge requires all param sets to be unique. Duplicate key was %s", data)
		}
		seen[identities[i]] = true
	}
	return identities, nil
}
