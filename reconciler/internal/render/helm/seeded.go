package helm

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"github.com/google/uuid"
)

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	ascii   = digits + letters + " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// seededFuncs replaces the template functions whose results differ between two real renders: those that use
// randomness, the clock or map order. It serves one render.
type seededFuncs struct {
	source *rand.ChaCha8
	time   time.Time
	used   bool // whether any result has depended on the seed or the time
	onUse  func()
}

func newSeededFuncs(e Environment) *seededFuncs {
	return &seededFuncs{source: rand.NewChaCha8(sha256.Sum256([]byte(e.Seed))), time: e.Now.UTC(), onUse: e.OnSeedUse}
}

func (s *seededFuncs) use() {
	if s.used = true; s.onUse != nil {
		s.onUse()
	}
}

func (s *seededFuncs) rng() *rand.Rand {
	s.use()
	return rand.New(s.source)
}

func (s *seededFuncs) now() time.Time {
	s.use()
	return s.time
}

func (s *seededFuncs) functions() template.FuncMap {
	functions := template.FuncMap{
		"randAlphaNum": func(n int) string { return s.randomString(n, digits+letters) },
		"randAlpha":    func(n int) string { return s.randomString(n, letters) },
		"randNumeric":  func(n int) string { return s.randomString(n, digits) },
		"randAscii":    func(n int) string { return s.randomString(n, ascii) },
		"randBytes":    func(n int) string { return base64.StdEncoding.EncodeToString(s.randomBytes(n)) },
		"randInt":      func(low, high int) int { return low + s.rng().IntN(high-low) },
		"uuidv4":       s.uuid,
		"shuffle":      func(text string) string { return string(shuffled(s, []rune(text))) },
		"keys":         s.keys,
		"values":       s.values,
	}
	maps.Copy(functions, copyFunctions())
	maps.Copy(functions, s.timeFunctions())
	maps.Copy(functions, s.cryptoFunctions())
	return functions
}

func (s *seededFuncs) randomBytes(n int) []byte {
	s.use()
	random := make([]byte, n)
	_, _ = s.source.Read(random) // it never fails
	return random
}

func (s *seededFuncs) randomString(n int, alphabet string) string {
	random, text := s.rng(), make([]byte, max(n, 0))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func (s *seededFuncs) uuid() string {
	id := uuid.UUID(s.randomBytes(16))
	id[6] = id[6]&0x0f | 0x40 // version 4
	id[8] = id[8]&0x3f | 0x80 // RFC 4122
	return id.String()
}

func shuffled[T any](s *seededFuncs, items []T) []T {
	if len(items) > 1 {
		s.rng().Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
	return items
}

// keys shuffles its result, so a chart that omits sortAlpha drifts here as it does with real Helm.
func (s *seededFuncs) keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, shuffled(s, slices.Sorted(maps.Keys(dict)))...)
	}
	return keys
}

func (s *seededFuncs) values(dict map[string]any) []any {
	values := []any{}
	for _, key := range s.keys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// timeFunctions use UTC as the local time zone, as a controller's container does.
func (s *seededFuncs) timeFunctions() template.FuncMap {
	const day = time.DateOnly
	return template.FuncMap{
		"now":            s.now,
		"ago":            func(date any) string { return s.now().Sub(s.asTime(date)).Round(time.Second).String() },
		"date":           func(layout string, date any) string { return s.format(layout, date, "UTC") },
		"dateInZone":     s.format,
		"date_in_zone":   s.format,
		"htmlDate":       func(date any) string { return s.format(day, date, "UTC") },
		"htmlDateInZone": func(date any, zone string) string { return s.format(day, date, zone) },
		"mustToDate":     func(layout, text string) (time.Time, error) { return time.ParseInLocation(layout, text, time.UTC) },
		"toDate": func(layout, text string) time.Time {
			date, _ := time.ParseInLocation(layout, text, time.UTC) // the zero time stands for a failure
			return date
		},
		"durationRound": func(duration any) string {
			if since, ok := duration.(time.Time); ok {
				duration = fmt.Sprint(s.now().Sub(since))
			}
			return sprig.TxtFuncMap()["durationRound"].(func(any) string)(duration)
		},
	}
}

func (s *seededFuncs) format(layout string, date any, zone string) string {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		location = time.UTC
	}
	return s.asTime(date).In(location).Format(layout)
}

// asTime converts a template's date argument. An integer is Unix seconds, and any other value that is not a time means
// now.
func (s *seededFuncs) asTime(date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case *time.Time:
		return *date
	case int64:
		return time.Unix(date, 0)
	case int32:
		return time.Unix(int64(date), 0)
	case int:
		return time.Unix(int64(date), 0)
	default:
		return s.now()
	}
}
