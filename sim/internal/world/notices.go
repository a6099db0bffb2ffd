package world

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/store"
)

const (
	noticesTable = "notices"
	maxNotices   = 10_000
)

// Notice tells the user that an object relies on something that is assumed or is not modelled.
type Notice struct {
	Cluster string        `json:"cluster"`
	About   apiserver.Ref `json:"object"`
	Text    string        `json:"text"`
}

// String returns the object's name, followed by the text.
func (n Notice) String() string {
	switch {
	case n.About.Name == "":
		return n.Text
	case n.Cluster == HomeName:
		return n.About.String() + ": " + n.Text
	}
	return n.About.String() + " in " + n.Cluster + ": " + n.Text
}

// AddNotice tells the user about an object of a cluster or, if about is empty, about the whole simulation.
func (w *World) AddNotice(c *Cluster, about apiserver.Ref, text string) {
	w.addNotice(Notice{Cluster: c.Name, About: about, Text: text})
}

// addNotice stores a notice and reports it, unless it is a duplicate or the limit has been reached.
func (w *World) addNotice(n Notice) {
	notices := store.RecordsIn[Notice](w.Store, noticesTable)
	name := n.String()
	name = name[:min(len(name), 1024)]
	if _, exists := notices.Get("", name); exists || notices.Len() >= maxNotices {
		return
	}
	notices.Put("", name, n)
	if w.config.OnNotice != nil {
		w.config.OnNotice(n)
	}
}

// Notices returns every notice, as last published. It does not need the world lock.
func (w *World) Notices() []Notice {
	var all []Notice
	for _, n := range store.RecordsAt[Notice](w.Store.Published(), noticesTable).All("") {
		all = append(all, n)
	}
	return all
}
