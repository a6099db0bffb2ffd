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

	"github.com/google/uuid"
)

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	ascii   = digits + letters + " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// Chance stands in for all that makes two real renders differ: the random
// source, the clock and map order. It serves one render.
type Chance struct {
	source *rand.ChaCha8
	time   time.Time
	used   bool
}

// NewChance returns what a render with a seed sees at a time.
func NewChance(seed string, now time.Time) *Chance {
	return &Chance{source: rand.NewChaCha8(sha256.Sum256([]byte(seed))), time: now.UTC()}
}

// Used reports whether anything has depended on the seed or the time.
func (c *Chance) Used() bool { return c.used }

func (c *Chance) draw() *rand.Rand {
	c.used = true
	return rand.New(c.source)
}

func (c *Chance) now() time.Time {
	c.used = true
	return c.time
}

func (c *Chance) functions() template.FuncMap {
	functions := template.FuncMap{
		"randAlphaNum": func(n int) string { return c.text(n, digits+letters) },
		"randAlpha":    func(n int) string { return c.text(n, letters) },
		"randNumeric":  func(n int) string { return c.text(n, digits) },
		"randAscii":    func(n int) string { return c.text(n, ascii) },
		"randBytes":    func(n int) string { return base64.StdEncoding.EncodeToString(c.bytes(n)) },
		"randInt":      func(low, high int) int { return low + c.draw().IntN(high-low) },
		"uuidv4":       c.uuid,
		"shuffle":      func(text string) string { return string(shuffled(c, []rune(text))) },
		"keys":         c.keys,
		"values":       c.values,
	}
	maps.Copy(functions, c.timeFunctions())
	maps.Copy(functions, c.cryptoFunctions())
	return functions
}

func (c *Chance) bytes(n int) []byte {
	checkStringSize(float64(n))
	c.used = true
	drawn := make([]byte, n)
	_, _ = c.source.Read(drawn) // it never fails
	return drawn
}

func (c *Chance) text(n int, alphabet string) string {
	checkStringSize(float64(n))
	random, text := c.draw(), make([]byte, max(n, 0))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func (c *Chance) uuid() string {
	id := uuid.UUID(c.bytes(16))
	id[6] = id[6]&0x0f | 0x40 // version 4
	id[8] = id[8]&0x3f | 0x80 // RFC 4122
	return id.String()
}

func shuffled[T any](c *Chance, items []T) []T {
	if len(items) > 1 {
		c.draw().Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
	return items
}

// keys comes in no fixed order, so a chart that forgets sortAlpha drifts here as it really does.
func (c *Chance) keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, shuffled(c, slices.Sorted(maps.Keys(dict)))...)
	}
	return keys
}

func (c *Chance) values(dict map[string]any) []any {
	values := []any{}
	for _, key := range c.keys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// timeFunctions keep to UTC, as the repo server's container does.
func (c *Chance) timeFunctions() template.FuncMap {
	const day = time.DateOnly
	return template.FuncMap{
		"now":            c.now,
		"ago":            func(date any) string { return c.now().Sub(c.asTime(date)).Round(time.Second).String() },
		"date":           func(layout string, date any) string { return c.format(layout, date, "UTC") },
		"dateInZone":     c.format,
		"date_in_zone":   c.format,
		"htmlDate":       func(date any) string { return c.format(day, date, "UTC") },
		"htmlDateInZone": func(date any, zone string) string { return c.format(day, date, zone) },
		"mustToDate":     func(layout, text string) (time.Time, error) { return time.ParseInLocation(layout, text, time.UTC) },
		"toDate": func(layout, text string) time.Time {
			date, _ := time.ParseInLocation(layout, text, time.UTC) // the zero time stands for a failure
			return date
		},
		"durationRound": func(duration any) string {
			if since, ok := duration.(time.Time); ok {
				duration = fmt.Sprint(c.now().Sub(since))
			}
			return stock()["durationRound"].(func(any) string)(duration)
		},
	}
}

func (c *Chance) format(layout string, date any, zone string) string {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		location = time.UTC
	}
	return c.asTime(date).In(location).Format(layout)
}

// asTime takes a whole number for Unix seconds, and anything else that is no time for the present.
func (c *Chance) asTime(date any) time.Time {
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
		return c.now()
	}
}
