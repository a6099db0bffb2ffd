package store

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// syncData makes a file's contents durable. Unlike File.Sync, it does not wait for the modification time.
func syncData(file *os.File) error {
	for {
		switch err := syscall.Fdatasync(int(file.Fd())); {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EINTR):
			return &fs.PathError{Op: "sync", Path: file.Name(), Err: err}
		}
	}
}

// releasePages takes the pages that bbolt has read out of the process's resident memory. The store holds every
// value itself, so they are not read again before the next checkpoint.
func (db database) releasePages() {
	_ = db.View(func(tx *bolt.Tx) error {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, db.Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED)
		return nil
	})
}
