package worker

import (
	"encoding/binary"
	"io"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// greeting is the first thing that a worker writes. What the program's other packages printed before it is skipped.
const greeting = "\x00gitopsim worker is ready\n"

type messageKind byte

// The parent sends a job, the worker asks any number of questions and gets an answer to each, and then it sends the
// result.
const (
	jobMessage messageKind = iota
	questionMessage
	answerMessage
	resultMessage
)

type jobRequest[Request any] struct {
	Limits  Limits
	Request Request
}

// message is sent as its kind, the length of its body in four bytes, and the body.
type message struct {
	kind messageKind
	body []byte
}

// Bodies are CBOR. Unlike JSON, it tells 1 from 1.0 and keeps any bytes in a string. Unlike gob, it tells nil from empty.
// The options are constant and valid, so neither call fails.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical, Time: cbor.TimeRFC3339Nano}.EncMode()
	decoding, _ = cbor.DecOptions{
		DefaultMapType: reflect.TypeFor[map[string]any](), IntDec: cbor.IntDecConvertSignedOrFail, UTF8: cbor.UTF8DecodeInvalid,
		MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
)

// Marshal encodes a value as it is sent to a worker. Equal values give equal bytes.
func Marshal(value any) ([]byte, error) { return encoding.Marshal(value) }

// Unmarshal decodes the result of [Marshal].
func Unmarshal(data []byte, into any) error { return decoding.Unmarshal(data, into) }

func encode(kind messageKind, value any) (message, error) {
	body, err := encoding.Marshal(value)
	if len(body) > maxMessageSize {
		err = errTooLarge
	}
	return message{kind, body}, err
}

func (m message) decode(into any) error { return decoding.Unmarshal(m.body, into) }

func (m message) writeTo(w io.Writer) error {
	header := binary.BigEndian.AppendUint32([]byte{byte(m.kind)}, uint32(len(m.body)))
	_, err := w.Write(append(header, m.body...))
	return err
}

func readMessage(r io.Reader) (message, error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return message{}, err
	}
	m := message{messageKind(header[0]), make([]byte, binary.BigEndian.Uint32(header[1:]))}
	_, err := io.ReadFull(r, m.body)
	return m, err
}
