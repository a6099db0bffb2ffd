package world

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/store"
)

const (
	noticesTable = "notices"
	maxNotices   = 10_000
)

// Notice says that an object relies on something that is not modelled, or that is assumed.
type Notice struct {
	Cluster string        `json:"cluster"`
	About   apiserver.Ref `json:"object"`
	Text    string        `json:"text"`
}

// String gives the object and then the text.
func (n Notice) String() string {
	switch {
	case n.About.Name == "":
		return n.Text
	case n.Cluster == HomeName:
		return n.About.String() + ": " + n.Text
	}
	return n.About.String() + " in " + n.Cluster + ": " + n.Text
}

func (w *World) notice(n Notice) {
	notices := store.RecordsIn[Notice](w.Store, noticesTable)
	name := n.String()
	name = name[:min(len(name), 1024)]
	if _, given := notices.Get("", name); given || notices.Len() >= maxNotices {
		return
	}
	notices.Put("", name, n)
	if w.config.OnNotice != nil {
		w.config.OnNotice(n)
	}
}

// Notices returns all that have been given, as last published. It needs no turn.
func (w *World) Notices() []Notice {
	var all []Notice
	for _, n := range store.RecordsAt[Notice](w.Store.Published(), noticesTable).All("") {
		all = append(all, n)
	}
	return all
}
