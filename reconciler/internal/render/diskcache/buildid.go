package diskcache

import (
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

// goBuildID matches the ID that Go's linker writes near the start of a program. Its last part is a hash of the
// program's content.
var goBuildID = regexp.MustCompile(`[\w-]{20}(/[\w-]{20}){3}`)

// buildID returns the ID of the program that workers run, or nil if it has none.
var buildID = sync.OnceValue(func() []byte {
	path, err := worker.Executable()
	if err != nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 32<<10)) // what was read is searched
	return goBuildID.Find(start)
})
