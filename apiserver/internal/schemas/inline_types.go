package schemas

import (
	"slices"
	"strconv"

	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
)

// nameInlineTypes gives a name to every map or list type that is inlined in another type, as all of a custom
// resource's types are. The meaning stays the same, but comparing objects gets faster: at each step,
// structured-merge-diff compares the types of both sides down to the next named type.
func nameInlineTypes(types []smdschema.TypeDef) []smdschema.TypeDef {
	types = slices.Clone(types)
	hoist := func(ref *smdschema.TypeRef) {
		if ref.NamedType == nil && (ref.Inlined.Map != nil || ref.Inlined.List != nil) {
			name := "inlined-" + strconv.Itoa(len(types))
			types = append(types, smdschema.TypeDef{Name: name, Atom: ref.Inlined})
			ref.NamedType, ref.Inlined = &name, smdschema.Atom{}
		}
	}
	for i := 0; i < len(types); i++ { // the loop appends to types
		if m := types[i].Map; m != nil {
			own := &smdschema.Map{Fields: slices.Clone(m.Fields), Unions: m.Unions, ElementType: m.ElementType, ElementRelationship: m.ElementRelationship}
			for j := range own.Fields {
				hoist(&own.Fields[j].Type)
			}
			hoist(&own.ElementType)
			types[i].Map = own
		}
		if l := types[i].List; l != nil {
			own := *l
			hoist(&own.ElementType)
			types[i].List = &own
		}
	}
	return types
}
