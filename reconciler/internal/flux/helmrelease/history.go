package helmrelease

import (
	"cmp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

// This file brings status.history up to date with the revisions that an action has written or deleted. Each function
// returns a new list, newest first. They differ, as Flux's do, in what becomes of an earlier entry's action.

// historyAfterRelease adds the revision that an install or upgrade has made. Of the earlier revisions that it has
// written, only the newest is updated, and that one loses its action.
func historyAfterRelease(history helmv2.Snapshots, written []helmv2.Snapshot, action helmv2.ReleaseAction, ociDigest string) helmv2.Snapshots {
	if len(written) == 0 {
		return history
	}
	written = slices.SortedFunc(slices.Values(written), func(a, b helmv2.Snapshot) int { return cmp.Compare(b.Version, a.Version) })
	made := written[0]
	made.Action, made.OCIDigest = action, ociDigest
	history = append(helmv2.Snapshots{&made}, history...)
	for _, earlier := range written[1:] {
		if update(history, earlier, "") {
			break
		}
	}
	return history
}

// historyAfterRollback gives the action rollback to every entry that was written. It even adds the revisions that
// maxHistory has removed from the storage.
func historyAfterRollback(history helmv2.Snapshots, written []helmv2.Snapshot, made int) helmv2.Snapshots {
	history = slices.Clone(history)
	for _, revision := range written {
		if !update(history, revision, helmv2.ReleaseActionRollback) {
			if revision.Version == made {
				revision.Action = helmv2.ReleaseActionRollback
			}
			history = append(history, &revision)
		}
	}
	history.SortByVersion()
	return history
}

// historyAfterUninstall gives an action to every entry that was written or deleted.
func historyAfterUninstall(history helmv2.Snapshots, written []helmv2.Snapshot, action helmv2.ReleaseAction) helmv2.Snapshots {
	history = slices.Clone(history)
	for _, revision := range written {
		update(history, revision, action)
	}
	return history
}

// historyAfterRewrite updates the entries of revisions that a test or an unlock has written. They keep their action.
func historyAfterRewrite(history helmv2.Snapshots, written ...helmv2.Snapshot) helmv2.Snapshots {
	history = slices.Clone(history)
	for _, revision := range written {
		if i := indexOf(history, revision); i >= 0 {
			revision.Action, revision.OCIDigest = history[i].Action, history[i].OCIDigest
			history[i] = &revision
		}
	}
	return history
}

// update replaces the entry of a revision, and reports whether there is one. The entry keeps its tests.
func update(history helmv2.Snapshots, revision helmv2.Snapshot, action helmv2.ReleaseAction) bool {
	i := indexOf(history, revision)
	if i >= 0 {
		revision.Action, revision.OCIDigest, revision.TestHooks = action, history[i].OCIDigest, history[i].TestHooks
		history[i] = &revision
	}
	return i >= 0
}

func indexOf(history helmv2.Snapshots, revision helmv2.Snapshot) int {
	return slices.IndexFunc(history, func(entry *helmv2.Snapshot) bool {
		return entry.Targets(revision.Name, revision.Namespace, revision.Version)
	})
}
