package store

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

// A log file has this layout. The numbers are little-endian, with their size in bytes in parentheses.
//
//	log:   logMagic, ID (8), synced size (8), checksum of these (4), batches, zeros
//	batch: size of the body (8), checksum of the body (4), body
//	body:  revision (8), entries
//	entry: size of the key (uvarint), size of the value (uvarint), key, value
//
// The synced size is updated after each sync. A bad batch before that offset is damage. A bad batch after it
// was being written when the process or the machine stopped, so it was never acknowledged.
const (
	logMagic        = "gitopsim log"
	logHeaderSize   = int64(len(logMagic) + 8 + 8 + 4)
	batchHeaderSize = 8 + 4
	revisionSize    = 8

	logBufferSize = 64 << 10

	// preallocation is how many zeros are written after the last batch. Syncing a write that replaces them is
	// faster than syncing one that grows the file, which also changes the file system's metadata.
	preallocation = 256 << 10
)

var (
	littleEndian = binary.LittleEndian
	zeros        [preallocation]byte
)

// writeAheadLog is an append-only file of batches of entries. A batch costs one sync, and after a crash it is
// either complete or absent.
type writeAheadLog struct {
	file     *os.File
	id       uint64 // random, so that a log is never applied to another database
	size     int64  // the offset at which the last batch ends
	fileSize int64  // the offset at which the preallocated zeros end
	buffer   *bufio.Writer
}

// createLog creates an empty log, and replaces any file at path with it.
func createLog(path string) (*writeAheadLog, error) {
	var id [8]byte
	_, _ = rand.Read(id[:]) // it never fails
	l := &writeAheadLog{id: littleEndian.Uint64(id[:]), size: logHeaderSize, fileSize: logHeaderSize}
	temp, err := os.CreateTemp(filepath.Dir(path), temporaryPrefix)
	if err != nil {
		return nil, err
	}
	_, err = temp.Write(encodeLogHeader(l.id, l.size))
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = renameDurably(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return nil, err
	}
	if l.file, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	return l, nil
}

func encodeLogHeader(id uint64, syncedSize int64) []byte {
	data := littleEndian.AppendUint64(littleEndian.AppendUint64([]byte(logMagic), id), uint64(syncedSize))
	return littleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// newChecksum starts the checksum of the batch at an offset. It covers the log's ID and the offset, so that
// bytes left over from an interrupted write cannot pass for a batch.
func (l *writeAheadLog) newChecksum(offset int64) hash.Hash32 {
	sum := crc32.NewIEEE()
	_, _ = sum.Write(littleEndian.AppendUint64(littleEndian.AppendUint64(nil, l.id), uint64(offset)))
	return sum
}

func (l *writeAheadLog) isEmpty() bool { return l.size == logHeaderSize }

// append writes a batch and syncs it. After an error, the next batch overwrites whatever was written.
func (l *writeAheadLog) append(revision int64, batch entries) error {
	sum := l.newChecksum(l.size)
	bodySize, err := l.writeBody(io.MultiWriter(io.NewOffsetWriter(l.file, l.size+batchHeaderSize), sum), revision, batch)
	if err != nil {
		return err
	}
	if _, err := l.file.WriteAt(littleEndian.AppendUint32(littleEndian.AppendUint64(nil, uint64(bodySize)), sum.Sum32()), l.size); err != nil {
		return err
	}
	end := l.size + batchHeaderSize + bodySize
	if end > l.fileSize {
		written, _ := l.file.WriteAt(zeros[:], end) // the batch is complete even if the disk has no room for these
		l.fileSize = end + int64(written)
	}
	if err := syncData(l.file); err != nil {
		return err
	}
	l.size = end
	// The new header reaches the disk with the next sync at the latest. An older header loses nothing, because a
	// reader also accepts the good batches after the synced size.
	_, _ = l.file.WriteAt(encodeLogHeader(l.id, l.size), 0)
	return nil
}

func (l *writeAheadLog) writeBody(to io.Writer, revision int64, batch entries) (size int64, err error) {
	if l.buffer == nil {
		l.buffer = bufio.NewWriterSize(nil, logBufferSize)
	}
	l.buffer.Reset(to)
	write := func(data []byte) {
		size += int64(len(data))
		_, _ = l.buffer.Write(data) // Flush reports the error
	}
	write(littleEndian.AppendUint64(l.buffer.AvailableBuffer(), uint64(revision)))
	for e, err := range batch {
		if err != nil {
			return 0, err
		}
		if len(e.key) > bolt.MaxKeySize { // such an entry would make every checkpoint fail
			return 0, fmt.Errorf("a key in the table %s has more than %d bytes", decodeKey(e.key).Table, bolt.MaxKeySize)
		}
		write(binary.AppendUvarint(binary.AppendUvarint(l.buffer.AvailableBuffer(), uint64(len(e.key))), uint64(len(e.value))))
		write(e.key)
		write(e.value)
	}
	return size, l.buffer.Flush()
}
