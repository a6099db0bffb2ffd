package generate

import (
	"encoding/json"
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func (r *Run) plugin(g *api.PluginGenerator) ([]params, error) {
	answer, err := r.findAnswer("plugin", g.ConfigMapRef.Name, g.Input.Parameters)
	if err != nil {
		return nil, fmt.Errorf("error listing params: %w", err)
	}
	input := params{}
	for key, raw := range g.Input.Parameters {
		var value any
		_ = json.Unmarshal(raw.Raw, &value) // the input is valid JSON, and is empty only for null
		input[key] = value
	}
	var all []params
	for _, raw := range answer.Parameters {
		var document params
		if err := json.Unmarshal(raw.Raw, &document); err != nil {
			return nil, fmt.Errorf("error listing params: %w", err)
		}
		p := r.toParams(document)
		p["generator"] = params{"input": params{"parameters": input}}
		if err := r.addValues(p, g.Values); err != nil {
			return nil, fmt.Errorf("error generating params: %w", err)
		}
		all = append(all, p)
	}
	return all, nil
}
