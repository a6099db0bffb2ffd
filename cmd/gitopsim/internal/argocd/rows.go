package argocd

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// The output formats that draw a tree.
const (
	plainTree    = "tree"
	detailedTree = "tree=detailed"
)

// row is one line of an Application's resource table.
type row struct {
	apiserver.Ref
	status, health, hook, message string
}

// resourceRows lists the resources of the last operation in sync order, and then the other resources. For a
// hook or an unmanaged resource, the status and health columns show the sync task's phase and result.
func resourceRows(app *api.Application) []row {
	managed := map[apiserver.Ref]row{}
	for _, resource := range app.Status.Resources {
		r := row{Ref: refOf(resource), status: string(resource.Status)}
		if resource.Health != nil {
			r.health = string(resource.Health.Status)
		}
		managed[r.Ref] = r
	}
	var touched, rest []row
	if state := app.Status.OperationState; state != nil && state.SyncResult != nil {
		for _, task := range state.SyncResult.Resources {
			ref := apiserver.Ref{Group: task.Group, Kind: task.Kind, Namespace: task.Namespace, Name: task.Name}
			r, ok := managed[ref]
			if !ok || task.HookType != "" {
				r = row{Ref: ref, status: string(task.HookPhase), health: string(task.Status), hook: string(task.HookType)}
			}
			r.message = task.Message
			touched = append(touched, r)
			delete(managed, ref)
		}
	}
	for _, r := range managed {
		rest = append(rest, r)
	}
	key := func(r row) []string { return []string{r.Group, r.Kind, r.Namespace, r.Name} }
	slices.SortFunc(rest, func(a, b row) int { return slices.Compare(key(a), key(b)) })
	return append(touched, rest...)
}

func resourceTable(rows []row) table {
	t := table{{"GROUP", "KIND", "NAMESPACE", "NAME", "STATUS", "HEALTH", "HOOK", "MESSAGE"}}
	for _, r := range rows {
		t.add(r.Group, r.Kind, r.Namespace, r.Name, r.status, r.health, r.hook, r.message)
	}
	return t
}

// treeTable lists each live resource, followed by the objects that it owns.
func treeTable(rows []row, tree []reconciler.Node, detailed bool) table {
	t := table{{"KIND/NAME", "STATUS", "HEALTH", "MESSAGE", "REASON"}}
	for _, r := range rows {
		i := slices.IndexFunc(tree, func(node reconciler.Node) bool { return node.Ref == r.Ref })
		if i < 0 {
			if r.health == string(api.Missing) {
				t.add(r.Kind+"/"+r.Name, r.status, r.health, r.message, "")
			}
			continue
		}
		t.add(r.Kind+"/"+r.Name, r.status, r.health, r.message, tree[i].Health.Message)
		walk(tree[i].Children, "", func(branch string, node reconciler.Node) {
			t.add(branch+node.Ref.Kind+"/"+node.Ref.Name, "", string(node.Health.Status), "", node.Health.Message)
		})
	}
	if !detailed {
		return t.without(1)
	}
	return t
}

// walkTree visits the nodes and their descendants. It passes each node with its prefix of tree-drawing
// characters.
func walk(nodes []reconciler.Node, trunk string, visit func(branch string, node reconciler.Node)) {
	for i, node := range nodes {
		fork, below := "├─", "│ "
		if i == len(nodes)-1 {
			fork, below = "└─", "  "
		}
		visit(trunk+fork, node)
		walk(node.Children, trunk+below, visit)
	}
}

// resourceFilter is the value of --resource. An empty filter matches every resource.
type selection []pattern

// resourcePattern matches resources by globs. A pattern without a namespace matches every namespace.
type pattern struct {
	apiserver.Ref
	exclude bool
}

func (s *selection) String() string { return "" }

func (s *selection) Type() string { return "GROUP:KIND:NAME" }

func (s *selection) Set(text string) error {
	text, exclude := strings.CutPrefix(text, "!")
	parts := strings.SplitN(text, ":", 3)
	if len(parts) != 3 {
		return fmt.Errorf("resource should have GROUP:KIND:NAME, but instead got: %s", text)
	}
	p := pattern{apiserver.Ref{Group: parts[0], Kind: parts[1], Namespace: "*", Name: parts[2]}, exclude}
	if namespace, name, ok := strings.Cut(p.Name, "/"); ok {
		p.Namespace, p.Name = namespace, name
	}
	*s = append(*s, p)
	return nil
}

func (p pattern) matches(ref apiserver.Ref) bool {
	glob := func(pattern, text string) bool {
		matched, _ := path.Match(pattern, text) // a malformed pattern matches nothing
		return matched
	}
	return glob(p.Group, ref.Group) && glob(p.Kind, ref.Kind) && glob(p.Namespace, ref.Namespace) && glob(p.Name, ref.Name)
}

func (s selection) has(ref apiserver.Ref) bool {
	included := !slices.ContainsFunc(s, func(p pattern) bool { return !p.exclude })
	for _, p := range s {
		if p.matches(ref) {
			if p.exclude {
				return false
			}
			included = true
		}
	}
	return included
}

func (s selection) filter(rows []row) []row {
	return slices.DeleteFunc(rows, func(r row) bool { return !s.has(r.Ref) })
}
