// Package diskcache keeps the results of deterministic jobs between runs of the program.
//
// A job is given a request, asks questions such as "what is in this file?", and returns a result. Its entry has the
// questions, and the result is reused only if each of them has the same answer again. So nothing needs to know in
// advance what a job depends on. Entries belong to one build of the program.
//
// Results can hold Secrets, and CI systems copy caches around. So the questions are encrypted with a key that is made
// from the request, and the result with one that is made from the request and all the answers: to read an entry, one
// needs every input of its job. The encryption also detects damage. No failure is reported, because each only means
// that the job is run.
package diskcache

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"
)

// versions is how many entries are kept for one request. They differ in their answers, as a base and a change do.
const versions = 4

// Cache is a folder of entries, which several processes may share. It is safe for concurrent use.
type Cache struct {
	dir   string
	build []byte
	trimmer
}

// Open returns the cache in a folder, which is created at the first write. It returns nil if this build of the program
// cannot be told from others.
func Open(dir string) *Cache {
	if buildID() == nil {
		return nil
	}
	return &Cache{dir: dir, build: buildID(), trimmer: trimmer{maxSize: maxSize}}
}

type digest = [sha256.Size]byte

// Transcript has the questions of one job, in order. The zero value is empty.
type Transcript struct {
	exchanges []exchange
	// answers has the digest of each answer.
	answers []byte
}

type exchange struct {
	Question []byte
	// Answer is only the start of the answer's digest, because the whole digests make the key of the result.
	Answer [4]byte
}

// Add records a question and its answer.
func (t *Transcript) Add(question, answer []byte) {
	sum := sha256.Sum256(answer)
	t.exchanges, t.answers = append(t.exchanges, exchange{question, [4]byte(sum[:])}), append(t.answers, sum[:]...)
}

// entry is the content of a file. Both parts are encrypted.
type entry struct{ Exchanges, Result []byte }

// Get returns the result of an earlier job with the same request and answers. For each entry that it tries, it calls
// newAnswerer and asks the entry's questions in order. It stops at the first answer that differs, so it asks nothing
// that the job itself would not ask.
func (c *Cache) Get(request []byte, newAnswerer func() func(question []byte) (answer []byte)) (result []byte, found bool) {
	key := sum(c.build, request)
	for _, file := range c.files(key) {
		if result, found = replay(file, key, newAnswerer); found {
			markUsed(file)
			return result, true
		}
	}
	return nil, false
}

func replay(file string, key digest, newAnswerer func() func([]byte) []byte) (result []byte, found bool) {
	var stored entry
	if content, err := os.ReadFile(file); err != nil || cbor.Unmarshal(content, &stored) != nil {
		return nil, false
	}
	var before []exchange
	if text, err := cipherFor(key).Open(nil, nil, stored.Exchanges, nil); err != nil || cbor.Unmarshal(text, &before) != nil {
		return nil, false
	}
	var now Transcript
	answer := newAnswerer()
	for i, asked := range before {
		if now.Add(asked.Question, answer(asked.Question)); now.exchanges[i].Answer != asked.Answer {
			return nil, false
		}
	}
	result, err := cipherFor(sum(key[:], now.answers)).Open(nil, nil, stored.Result, nil)
	return result, err == nil
}

// Put stores a job's result. If the request has too many entries, it replaces the one that was used longest ago.
func (c *Cache) Put(request []byte, transcript *Transcript, result []byte) {
	key := sum(c.build, request)
	exchanges, _ := cbor.Marshal(transcript.exchanges) // plain data always encodes
	content, _ := cbor.Marshal(entry{
		Exchanges: cipherFor(key).Seal(nil, nil, exchanges, nil),
		Result:    cipherFor(sum(key[:], transcript.answers)).Seal(nil, nil, result, nil),
	})
	if os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	c.makeRoom(c.dir, int64(len(content)))
	// The write need not be atomic or durable, because a part of a file counts as damage.
	file := leastRecentlyUsed(c.files(key))
	_ = os.Remove(file)
	_ = os.WriteFile(file, content, 0o600)
}

// files returns the places of a request's entries. Their names do not give the key away.
func (c *Cache) files(key digest) (files [versions]string) {
	name := sha256.Sum256(key[:])
	for i := range files {
		files[i] = filepath.Join(c.dir, fmt.Sprintf("%x.%d", name[:16], i))
	}
	return files
}

func sum(first, second []byte) digest {
	return sha256.Sum256(bytes.Join([][]byte{first, second}, []byte{0}))
}

func cipherFor(key digest) cipher.AEAD {
	block, _ := aes.NewCipher(key[:])              // the key has a valid size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the cipher is AES
	return aead
}
