package repos

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/revlist"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/go-git/go-git/v5/storage/transactional"
)

// The limits on one push. They exist because hosted repositories are kept in memory.
const (
	MaxPushBytes     = 128 << 20 // as sent
	maxUnpackedBytes = 512 << 20 // after unpacking
	maxPushedObjects = 1_000_000
)

var errPackTooLarge = fmt.Errorf("the push is larger than the limit of %d MiB; use --repo for a large repository", MaxPushBytes>>20)

var errTooLarge = fmt.Errorf("the push is too large: the limits are %d MiB unpacked and %d objects; use --repo for a large repository", maxUnpackedBytes>>20, maxPushedObjects)

// Push is a git push that has been read and unpacked, but not yet applied.
type Push struct {
	name     string
	commands []*packp.Command
	objects  *memory.ObjectStorage
	report   *packp.ReportStatus
}

// ReadPush reads and unpacks a git-receive-pack request. It does not need the world lock.
//
// A push that is too large or malformed is not an error here: [Push.WriteReport] tells the client. git shows its
// user that report, but not the text of an HTTP error.
func (s *Set) ReadPush(name string, in io.Reader) (*Push, error) {
	if err := s.checkNotLocal(name); err != nil {
		return nil, err
	}
	push := &Push{name: NormalizeURL(name), objects: &memory.NewStorage().ObjectStorage}
	limited := &io.LimitedReader{R: in, N: MaxPushBytes + 1}
	body := bufio.NewReader(limited)
	if start, _ := body.Peek(len(pktline.FlushPkt)); bytes.Equal(start, pktline.FlushPkt) {
		return push, nil // before a large push, git sends an empty request to check its credentials
	}
	push.report = &packp.ReportStatus{UnpackStatus: "ok"}
	pack, err := push.readRequest(body)
	if limited.N == 0 {
		err = errPackTooLarge
	} else if err == nil {
		err = unpack(pack, push.objects)
	}
	if err != nil {
		push.Fail(err)
	}
	// git reads the report only after it has sent the whole request.
	_, _ = io.Copy(io.Discard, in) // this fails only if the client is gone, or if reading has already failed
	return push, nil
}

// readRequest reads the commands of a push, and returns the pack that follows them.
func (p *Push) readRequest(body io.Reader) (pack []byte, err error) {
	request := packp.NewReferenceUpdateRequest()
	if err = request.Decode(body); err == nil {
		p.commands = request.Commands
		pack, err = io.ReadAll(request.Packfile)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the push: %w", err)
	}
	return pack, nil
}

// Fail makes the report say that the whole push has failed, and why.
func (p *Push) Fail(cause error) {
	if p.report == nil {
		return
	}
	p.report.UnpackStatus, _, _ = strings.Cut(cause.Error(), "\n")
	for _, status := range p.report.CommandStatuses {
		status.Status = "unpacker error"
	}
}

func unpack(pack []byte, into storer.EncodedObjectStorer) error {
	if len(pack) == 0 {
		return nil // the push only deletes refs
	}
	if err := checkSize(pack); err != nil {
		return err
	}
	parser, err := packfile.NewParserWithStorage(packfile.NewScanner(bytes.NewReader(pack)), into)
	if err != nil {
		return err
	}
	_, err = parser.Parse()
	return err
}

// checkSize adds up the unpacked sizes that a pack declares, so that an oversized pack is rejected before it
// is unpacked.
func checkSize(pack []byte) error {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	if count > maxPushedObjects {
		return errTooLarge
	}
	remaining := uint64(maxUnpackedBytes)
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		size := uint64(header.Length)
		if size <= remaining && header.Type.IsDelta() {
			var delta bytes.Buffer
			if _, _, err := scanner.NextObject(&delta); err != nil {
				return err
			}
			// A delta begins with the sizes of its base and of its result.
			_, _ = binary.ReadUvarint(&delta)
			result, _ := binary.ReadUvarint(&delta)
			size = max(size, result)
		}
		if size > remaining {
			return errTooLarge
		}
		remaining -= size
	}
	return nil
}

// ApplyPush applies the valid commands of a push, and notes the result of each for [Push.WriteReport]. The
// caller must hold the world lock.
func (s *Set) ApplyPush(push *Push) []RefUpdate {
	h := hostedIn(s.store, push.name)
	head := plumbing.Main
	if first := slices.IndexFunc(push.commands, func(c *packp.Command) bool { return c.Name.IsBranch() }); first >= 0 &&
		!slices.ContainsFunc(push.commands, func(c *packp.Command) bool { return c.Name == plumbing.Main }) {
		head = push.commands[first].Name
	}
	var updates []RefUpdate
	for _, command := range push.commands {
		status := &packp.CommandStatus{ReferenceName: command.Name, Status: "ok"}
		push.report.CommandStatuses = append(push.report.CommandStatuses, status)
		if err := push.prepare(h, command); err != nil {
			status.Status = err.Error()
			continue
		}
		updates = append(updates, h.updateRef(command.Name, command.New, head))
	}
	return updates
}

// prepare validates a command, and copies the git objects that it needs into the repository.
func (p *Push) prepare(h hostedRepo, command *packp.Command) error {
	switch {
	case p.report.UnpackStatus != "ok":
		return errors.New("unpacker error")
	case command.Name.Validate() != nil || !strings.HasPrefix(command.Name.String(), "refs/"):
		return errors.New("funny refname")
	case h.hashOf(command.Name) != command.Old:
		return errors.New("the ref has moved; fetch first")
	case command.New.IsZero() && h.isDefault(command.Name):
		return errors.New("deletion of the current branch prohibited")
	case command.New.IsZero():
		return nil
	case h.conflictsWithRef(command.Name):
		return errors.New("the name conflicts with an existing ref, as a/b does with a")
	}
	var had []plumbing.Hash
	if !command.Old.IsZero() {
		had = append(had, command.Old)
	}
	both := transactional.NewObjectStorage(h, p.objects)
	needed, err := revlist.Objects(both, []plumbing.Hash{command.New}, had)
	if err != nil {
		return errors.New("missing necessary objects")
	}
	for _, hash := range needed {
		object, err := both.EncodedObject(plumbing.AnyObject, hash)
		if err != nil {
			return errors.New("missing necessary objects")
		}
		if _, err := h.SetEncodedObject(object); err != nil {
			return err
		}
	}
	return nil
}

func (h hostedRepo) isDefault(name plumbing.ReferenceName) bool {
	head, err := h.Reference(plumbing.HEAD)
	return err == nil && head.Target() == name
}

// conflictsWithRef reports whether the name conflicts with an existing ref, as a/b does with a. A clone
// stores refs as files, so it could not hold both.
func (h hostedRepo) conflictsWithRef(name plumbing.ReferenceName) bool {
	for key := range h.refs.All(h.name) {
		if strings.HasPrefix(key.Name, name.String()+"/") || strings.HasPrefix(name.String(), key.Name+"/") {
			return true
		}
	}
	return false
}

// WriteReport sends the client the result of each command.
func (p *Push) WriteReport(out io.Writer) error {
	if p.report == nil {
		return nil
	}
	return p.report.Encode(out)
}
