package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

// openLog opens a log and verifies its batches. It ignores an incomplete batch at the end, and does not modify
// the file.
func openLog(path string, readOnly bool) (*writeAheadLog, error) {
	flag := os.O_RDWR
	if readOnly {
		flag = os.O_RDONLY
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return nil, err
	}
	l := &writeAheadLog{file: file}
	if err := l.findEnd(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return l, nil
}

// findEnd reads the header and the batches, and sets the fields that describe them.
func (l *writeAheadLog) findEnd() error {
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	l.fileSize = info.Size()
	data := make([]byte, logHeaderSize)
	if _, err := l.file.ReadAt(data, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	numbers, isLog := bytes.CutPrefix(data, []byte(logMagic))
	if !isLog {
		return fmt.Errorf("%s %w, or %w", l.file.Name(), ErrDamaged, ErrForeign)
	}
	l.id = littleEndian.Uint64(numbers)
	syncedSize := int64(littleEndian.Uint64(numbers[8:]))
	if !bytes.Equal(data, encodeLogHeader(l.id, syncedSize)) {
		return fmt.Errorf("%s %w: its header is unreadable", l.file.Name(), ErrDamaged)
	}
	if l.fileSize < syncedSize {
		return fmt.Errorf("%s %w: it has only %d of its %d bytes", l.file.Name(), ErrDamaged, l.fileSize, syncedSize)
	}
	l.size, err = l.verifyBatches(syncedSize, l.fileSize)
	return err
}

// verifyBatches returns the offset at which the good batches end. They must reach the offset required. It reads
// nothing after the offset limit.
func (l *writeAheadLog) verifyBatches(required, limit int64) (int64, error) {
	offset, buffer := logHeaderSize, make([]byte, logBufferSize)
	for {
		size, err := l.verifyBatch(offset, limit, buffer)
		switch {
		case err != nil:
			return 0, err
		case size > 0:
			offset += size
		case offset < required:
			return 0, fmt.Errorf("%s %w: the write at byte %d does not match its checksum", l.file.Name(), ErrDamaged, offset)
		default:
			return offset, nil
		}
	}
}

// verifyBatch returns the size of the batch at an offset, or 0 if no good batch starts there.
func (l *writeAheadLog) verifyBatch(offset, limit int64, buffer []byte) (int64, error) {
	room := limit - offset - batchHeaderSize
	if room < revisionSize {
		return 0, nil
	}
	if _, err := l.file.ReadAt(buffer[:batchHeaderSize], offset); err != nil {
		return 0, err
	}
	bodySize, want := int64(littleEndian.Uint64(buffer)), littleEndian.Uint32(buffer[8:])
	if bodySize < revisionSize || bodySize > room {
		return 0, nil
	}
	sum := l.newChecksum(offset)
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(l.file, offset+batchHeaderSize, bodySize), buffer); err != nil || sum.Sum32() != want {
		return 0, err
	}
	return batchHeaderSize + bodySize, nil
}

// logIndex says where the last value of each key is in a log.
type logIndex struct {
	file     *os.File
	values   map[string]location // by encoded key
	revision int64               // the revision of the last batch
}

type location struct{ offset, size int64 }

// index reads the keys of every batch. The batches must have been verified.
func (l *writeAheadLog) index() (logIndex, error) {
	index := logIndex{file: l.file, values: map[string]location{}}
	r := &logReader{offset: logHeaderSize}
	r.buffer = bufio.NewReaderSize(io.NewSectionReader(l.file, r.offset, l.size-r.offset), logBufferSize)
	for r.offset < l.size && r.err == nil {
		bodySize := int64(littleEndian.Uint64(r.read(batchHeaderSize)))
		end := r.offset + bodySize
		index.revision = int64(littleEndian.Uint64(r.read(revisionSize)))
		for r.offset < end && r.err == nil {
			keySize, valueSize := r.uvarint(), r.uvarint()
			key := string(r.read(keySize))
			index.values[key] = location{r.offset, int64(valueSize)}
			r.skip(valueSize)
		}
	}
	return index, r.err
}

// entries yields the last entry of each key, in the order of the encoded keys.
func (x logIndex) entries() entries {
	return func(yield func(entry, error) bool) {
		var e entry
		for _, key := range slices.Sorted(maps.Keys(x.values)) {
			at := x.values[key]
			e.key, e.value = append(e.key[:0], key...), slices.Grow(e.value[:0], int(at.size))[:at.size]
			if _, err := x.file.ReadAt(e.value, at.offset); !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// logReader reads a log from front to back. It keeps its first error, after which its results are meaningless.
type logReader struct {
	buffer *bufio.Reader
	offset int64
	data   []byte
	err    error
}

// read returns the next bytes, which are valid until the next call.
func (r *logReader) read(size int) []byte {
	r.data = slices.Grow(r.data[:0], size)[:size]
	if r.err == nil {
		_, r.err = io.ReadFull(r.buffer, r.data)
	}
	r.offset += int64(size)
	return r.data
}

func (r *logReader) skip(size int) {
	if r.err == nil {
		_, r.err = r.buffer.Discard(size)
	}
	r.offset += int64(size)
}

// ReadByte implements io.ByteReader.
func (r *logReader) ReadByte() (byte, error) {
	r.offset++
	return r.buffer.ReadByte()
}

func (r *logReader) uvarint() int {
	n, err := binary.ReadUvarint(r)
	if err != nil {
		r.err = err
		return 0
	}
	return int(n)
}
