package argocd

import (
	"slices"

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
	var synced, rest []row
	if state := app.Status.OperationState; state != nil && state.SyncResult != nil {
		for _, task := range state.SyncResult.Resources {
			ref := apiserver.Ref{Group: task.Group, Kind: task.Kind, Namespace: task.Namespace, Name: task.Name}
			r, ok := managed[ref]
			if !ok || task.HookType != "" {
				r = row{Ref: ref, status: string(task.HookPhase), health: string(task.Status), hook: string(task.HookType)}
			}
			r.message = task.Message
			synced = append(synced, r)
			delete(managed, ref)
		}
	}
	for _, r := range managed {
		rest = append(rest, r)
	}
	key := func(r row) []string { return []string{r.Group, r.Kind, r.Namespace, r.Name} }
	slices.SortFunc(rest, func(a, b row) int { return slices.Compare(key(a), key(b)) })
	return append(synced, rest...)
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
		walkTree(tree[i].Children, "", func(prefix string, node reconciler.Node) {
			t.add(prefix+node.Ref.Kind+"/"+node.Ref.Name, "", string(node.Health.Status), "", node.Health.Message)
		})
	}
	if !detailed {
		return t.dropLastColumns(1)
	}
	return t
}

// walkTree visits the nodes and their descendants. It passes each node with its prefix of tree-drawing
// characters.
func walkTree(nodes []reconciler.Node, indent string, visit func(prefix string, node reconciler.Node)) {
	for i, node := range nodes {
		connector, childIndent := "├─", "│ "
		if i == len(nodes)-1 {
			connector, childIndent = "└─", "  "
		}
		visit(indent+connector, node)
		walkTree(node.Children, indent+childIndent, visit)
	}
}
