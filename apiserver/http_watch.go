package apiserver

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
	"github.com/gitopsim/gitopsim/store"
)

// These durations concern the connection, not the simulated world, so they are in real time.
const (
	bookmarkPeriod = time.Minute
	// writeTimeout is how long a client may leave a stream unread before it is disconnected.
	writeTimeout      = 30 * time.Second
	maxTimeoutSeconds = 365 * 24 * 60 * 60
)

// bookmarkLag is how many revisions may pass without an event before a watcher sends a bookmark. The change
// feed holds far more revisions, so a client that reconnects does not have to list again.
const bookmarkLag = 2000

// watcher follows the change feed for one client. It pulls changes from the feed, so a slow client delays
// only its own watch.
type watcher struct {
	*httpCall
	selection
	resource    *catalog.Resource
	transformer wire.Transformer
	stream      *wire.Stream
	seen        int64 // the last revision that the watcher examined
	sent        int64 // the last revision that was sent to the client
	columnsSent bool  // whether a Table's column definitions have been sent
}

func (c *httpCall) serveWatch(req *request, transformer wire.Transformer) error {
	s, err := c.readSelection(req)
	if err != nil {
		return err
	}
	from, err := parseRevision(s.ResourceVersion)
	if err != nil {
		return err
	}
	initial := ptr.Deref(s.SendInitialEvents, from == 0)
	if initial || from == 0 {
		if _, err := c.reachedRevision(s.ResourceVersion); err != nil {
			return err
		}
		from = c.view.Revision()
	}
	c.server.watches.Add(1)
	defer c.server.watches.Add(-1)
	stream, err := transformer.Stream(c.w)
	if err != nil {
		return err
	}
	ctx := c.r.Context()
	if seconds := ptr.Deref(s.TimeoutSeconds, 0); seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(seconds, maxTimeoutSeconds))*time.Second)
		defer cancel()
	}
	w := &watcher{httpCall: c, selection: s, resource: req.resource, transformer: transformer, stream: stream, seen: from, sent: from}
	if initial {
		err = w.sendInitial()
	}
	if err == nil {
		err = w.follow(ctx)
	}
	if err != nil {
		_ = stream.Send(watch.Error, wire.Status(withStatus(err))) // the error may be that the client has gone
	}
	return nil
}

func (w *watcher) sendInitial() error {
	for _, object := range w.filter(collect(w.view.Scan(w.selection.table, w.selection.namespace))) {
		if err := w.send(watch.Added, object); err != nil {
			return err
		}
	}
	if !ptr.Deref(w.SendInitialEvents, false) {
		return nil
	}
	return w.bookmark(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
}

func (w *watcher) follow(ctx context.Context) error {
	bookmarks := time.NewTicker(bookmarkPeriod)
	defer bookmarks.Stop()
	for {
		// Refresh before reading the changes. The watch ends when the snapshot no longer serves the resource, and by
		// then all changes up to that snapshot must have been sent.
		w.refresh()
		changes, changed, err := w.server.config.Store.Changes(w.seen)
		if err != nil {
			return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", w.seen, w.view.Revision()))
		}
		if err := w.sendChanges(changes); err != nil {
			return err
		}
		if err := w.flush(); err != nil || w.byResource(w.resource.GroupVersionResource()) != w.resource {
			return err
		}
		if w.view.Revision() < w.seen && len(changes) > 0 {
			continue
		}
		select {
		case <-changed:
		case <-bookmarks.C:
			if err := w.bookmark(nil); err != nil {
				return err
			}
		case <-ctx.Done():
			return w.bookmark(nil)
		}
	}
}

// sendChanges sends the changes that match the watch. An object that starts to match the selectors is sent as
// ADDED, and an object that stops matching is sent as DELETED.
func (w *watcher) sendChanges(changes []store.Change) error {
	for _, change := range changes {
		w.seen = change.Revision
		if !w.covers(change.Key) {
			continue
		}
		old, existed := change.Old.(Object)
		object, exists := change.New.(Object)
		kind := watch.Modified
		switch had, has := existed && w.matches(old), exists && w.matches(object); {
		case !had && !has:
			continue
		case !had:
			kind = watch.Added
		case !has:
			kind, object = watch.Deleted, catalog.ShallowCopy(old)
			object.SetResourceVersion(formatRevision(change.Revision))
		}
		if err := w.send(kind, object); err != nil {
			return err
		}
		w.sent = w.seen
	}
	if w.seen-w.sent >= bookmarkLag {
		return w.bookmark(nil)
	}
	return nil
}

func (w *watcher) send(kind watch.EventType, stored Object) error {
	transformed, err := w.transformer.Object(stored, w.now())
	if err != nil {
		return err
	}
	if table, ok := transformed.(*metav1.Table); ok {
		if w.columnsSent {
			table.ColumnDefinitions = nil
		}
		w.columnsSent = true
	}
	w.extendWriteDeadline()
	return w.stream.Send(kind, transformed)
}

func (w *watcher) bookmark(annotations map[string]string) error {
	if !w.AllowWatchBookmarks {
		return nil
	}
	w.sent = w.seen
	w.extendWriteDeadline()
	return w.stream.Send(watch.Bookmark, w.transformer.Bookmark(formatRevision(w.seen), annotations))
}

// extendWriteDeadline gives the client writeTimeout to read the next write. It does nothing if the
// ResponseWriter does not support deadlines.
func (c *httpCall) extendWriteDeadline() {
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(writeTimeout)) //nolint:forbidigo // a deadline on a socket
}

// flush sends the buffered output of a stream. It then clears the write deadline, because the stream may stay
// idle indefinitely.
func (c *httpCall) flush() error {
	c.extendWriteDeadline()
	controller := http.NewResponseController(c.w)
	err := controller.Flush()
	_ = controller.SetWriteDeadline(time.Time{})
	return err
}
