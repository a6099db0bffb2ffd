package diff

// Omit returns an object without the fields that JSON pointers and jq paths
// name, as ignoreDifferences would leave it. The original is not changed.
func Omit(o map[string]any, pointers, expressions []string) (map[string]any, error) {
	r, err := newRule(identify(o), pointers, expressions)
	if err != nil {
		return nil, err
	}
	return applyRules([]rule{r}, o), nil
}
