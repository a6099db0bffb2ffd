package limit

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func TestReader(t *testing.T) {
	for size, refused := range map[int]bool{1 << 20: false, 1<<20 + 1: true} {
		_, err := io.ReadAll(Reader(bytes.NewReader(make([]byte, size)), 1<<20, "the file"))
		if _, tooLarge := errors.AsType[*SizeError](err); tooLarge != refused {
			t.Errorf("reading %d bytes gave the error %v", size, err)
		}
	}
}

func TestRunRecoversFromPanic(t *testing.T) {
	_, err := Run(t.Context(), func() (int, error) { panic("bad patch") })
	if err == nil || err.Error() != "panic: bad patch" {
		t.Errorf("error is %v", err)
	}
}
