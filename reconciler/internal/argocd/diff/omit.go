package diff

// Omit returns an object without the fields that the JSON pointers and jq expressions select, as
// ignoreDifferences would. It does not modify the original.
func Omit(o map[string]any, pointers, expressions []string) (map[string]any, error) {
	r, err := newIgnoreRule(objectSelector(o), pointers, expressions)
	if err != nil {
		return nil, err
	}
	return applyRules([]ignoreRule{r}, o), nil
}
