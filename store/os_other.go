//go:build !linux

package store

import "os"

// syncData makes a file's contents durable.
func syncData(file *os.File) error { return file.Sync() }

// releasePages does nothing here: the system takes back the pages that bbolt has read when it needs them.
func (database) releasePages() {}
