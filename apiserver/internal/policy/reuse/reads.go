// Package reuse evaluates a rule once for all the requests that it cannot tell apart.
//
// While a rule is evaluated, its engine lists in a [Reads] the parts of the request that the rule may have read. An
// evaluation is deterministic, so for any request that has the same values in those parts it would take the same steps,
// do the same work and give the same result. A [Cache] returns that result instead.
//
// For example, a rule about spec.containers[*].image is evaluated once for all the pods that have the same images.
//
// To list too much is safe, and only loses reuse. To list too little would let a violation pass. So whatever an engine
// does not understand, it lists as read in full, and it marks an evaluation that uses anything but the request and
// the policy as not reusable.
package reuse

import "slices"

// maxParts bounds the work of listing reads. An evaluation that reads more is not reused.
const maxParts = 1000

// Reads lists what one evaluation has read. A nil Reads lists nothing, and all its methods do nothing.
type Reads struct {
	request     *part
	parts       int
	notReusable bool
}

// part is a place in the request, such as object.spec.containers[*]. To reach a part is to read whether it is present,
// its type and, if it is a scalar, its value.
type part struct {
	reads *Reads
	name  string // in its parent

	fields []*part
	items  *part // stands for every item of a list, and for every field of an object
	extent extent

	// A part that is built is not in the request. It is a list or an object that the evaluation has made of members.
	isBuilt bool
	members map[string]Source // of a built object
	listed  Source            // of a built list
}

// extent says what is read of a list or an object, apart from its fields and items.
type extent byte

const (
	length extent = 1 << iota
	size
	order
	all
)

// Source says where a value comes from: it is one of the listed parts. The Source of a value that is computed from what
// has been read already is nil, and all its methods do nothing.
type Source []*part

// computed stands for a nil Source among others.
var computed = &part{}

func newReads() *Reads {
	r := &Reads{}
	r.request = &part{reads: r}
	return r
}

// Request returns the source of the AdmissionRequest. Its field namespaceObject is the object's Namespace.
func (r *Reads) Request() Source {
	if !r.IsListing() {
		return nil
	}
	return Source{r.request}
}

// IsListing reports whether it is worth listing reads, because the evaluation may yet be reused.
func (r *Reads) IsListing() bool { return r != nil && !r.notReusable }

// MarkNotReusable notes that the evaluation used something that is not listed, such as the clock or another object.
func (r *Reads) MarkNotReusable() {
	if r != nil {
		r.notReusable = true
	}
}

func (r *Reads) newPart(name string) *part {
	if r.parts++; r.parts > maxParts {
		r.MarkNotReusable()
	}
	return &part{reads: r, name: name}
}

// ListOf returns the source of a new list, whose items come from a source.
func (r *Reads) ListOf(items Source) Source {
	if !r.IsListing() || items == nil {
		return nil
	}
	list := r.newPart("")
	list.isBuilt, list.listed = true, items
	return Source{list}
}

// ObjectOf returns the source of a new object, whose fields come from sources.
func (r *Reads) ObjectOf(fields map[string]Source) Source {
	if !r.IsListing() {
		return nil
	}
	object := r.newPart("")
	object.isBuilt, object.members = true, fields
	return Source{object}
}

// Either returns the source of a value that comes from any of several sources.
func Either(sources ...Source) (union Source) {
	for _, source := range sources {
		if source == nil {
			source = Source{computed}
		}
		for _, p := range source {
			if !slices.Contains(union, p) {
				union = append(union, p)
			}
		}
	}
	if len(union) == 1 && union[0] == computed {
		return nil
	}
	return union
}

// step follows each part of the source one step further.
func (s Source) step(next func(*part) Source) Source {
	var reached []Source
	for _, p := range s {
		if p.reads.IsListing() {
			reached = append(reached, next(p))
		} else {
			reached = append(reached, nil)
		}
	}
	return Either(reached...)
}

// Field reads a field, and returns its source.
func (s Source) Field(name string) Source {
	return s.step(func(p *part) Source {
		if p.isBuilt {
			return p.members[name]
		}
		at := slices.IndexFunc(p.fields, func(field *part) bool { return field.name == name })
		if at < 0 {
			at, p.fields = len(p.fields), append(p.fields, p.reads.newPart(name))
		}
		return Source{p.fields[at]}
	})
}

// Items reads every item of a list or every field of an object, with its name, and returns their source.
func (s Source) Items() Source {
	return s.step(func(p *part) Source {
		switch {
		case p.members != nil:
			Source{p}.ReadAll()
			return nil
		case p.isBuilt:
			return p.listed
		case p.items == nil:
			p.items = p.reads.newPart("")
		}
		return Source{p.items}
	})
}

// ReadLength reads how many items or fields the value has.
func (s Source) ReadLength() { s.read(length) }

// ReadSize reads all of the value but the text of the strings inside it, of which it reads the length.
func (s Source) ReadSize() { s.read(size) }

// ReadAll reads the whole value.
func (s Source) ReadAll() { s.read(all) }

// ReadOrder reads how the values from the source compare with each other in Rego's order.
func (s Source) ReadOrder() {
	if slices.ContainsFunc(s, func(p *part) bool { return p == computed || p.isBuilt }) {
		s.ReadAll()
	} else {
		s.read(order)
	}
}

func (s Source) read(e extent) {
	for _, p := range s {
		if p == computed || p.extent&e != 0 {
			continue
		}
		if p.extent |= e; e != length {
			p.listed.read(e)
			for _, member := range p.members {
				member.read(e)
			}
		}
	}
}
