package expand

import (
	"encoding/base64"
	"encoding/binary"
	"math/rand/v2"
	"text/template"
	"time"

	"github.com/google/uuid"
)

// clockFunctions returns replacements for the Sprig functions that read the wall clock or the local time
// zone.
func (e *Expander) clockFunctions() template.FuncMap {
	inZone := func(layout string, date any, zone string) string {
		location, err := time.LoadLocation(zone)
		if err != nil || zone == "Local" {
			location = time.UTC
		}
		return e.toTime(date).In(location).Format(layout)
	}
	parse := func(layout, text string) (time.Time, error) { return time.ParseInLocation(layout, text, time.UTC) }
	return template.FuncMap{
		"now":            func() time.Time { return e.Now.UTC() },
		"ago":            func(date any) string { return e.Now.Sub(e.toTime(date)).Round(time.Second).String() },
		"date":           func(layout string, date any) string { return inZone(layout, date, "UTC") },
		"dateInZone":     inZone,
		"date_in_zone":   inZone,
		"htmlDate":       func(date any) string { return inZone(time.DateOnly, date, "UTC") },
		"htmlDateInZone": func(date any, zone string) string { return inZone(time.DateOnly, date, zone) },
		"mustToDate":     parse,
		"toDate": func(layout, text string) time.Time {
			parsed, _ := parse(layout, text) // Sprig also returns the zero time on an error
			return parsed
		},
		"durationRound": func(span any) string {
			if since, ok := span.(time.Time); ok {
				span = int64(e.Now.Sub(since))
			}
			return baseFunctions()["durationRound"].(func(any) string)(span)
		},
	}
}

// toTime converts a time or Unix seconds to a time. As in Sprig, any other value means now.
func (e *Expander) toTime(date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case int:
		return time.Unix(int64(date), 0)
	case int64:
		return time.Unix(date, 0)
	}
	return e.Now
}

// randomFunctions returns seeded replacements for Sprig's random functions.
func (e *Expander) randomFunctions() template.FuncMap {
	const (
		letters     = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
		digits      = "0123456789"
		punctuation = " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	)
	from := func(alphabet string) func(int) string {
		return func(n int) string {
			text := make([]byte, max(n, 0))
			for i := range text {
				text[i] = alphabet[e.rand().IntN(len(alphabet))]
			}
			return string(text)
		}
	}
	return template.FuncMap{
		"randAlpha":    from(letters),
		"randNumeric":  from(digits),
		"randAlphaNum": from(letters + digits),
		"randAscii":    from(letters + digits + punctuation),
		"randInt":      func(low, high int) int { return low + e.rand().IntN(high-low) },
		"randBytes":    func(n int) string { return base64.StdEncoding.EncodeToString(e.randomBytes(n)) },
		"uuidv4": func() string {
			id := uuid.UUID(e.randomBytes(16))
			id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
			return id.String()
		},
		"shuffle": func(text string) string {
			runes := []rune(text)
			e.rand().Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
			return string(runes)
		},
	}
}

func (e *Expander) rand() *rand.Rand {
	if e.random == nil {
		e.random = rand.NewPCG(e.Seed(), 0)
	}
	return rand.New(e.random)
}

func (e *Expander) randomBytes(n int) []byte {
	var data []byte
	for len(data) < n {
		data = binary.LittleEndian.AppendUint64(data, e.rand().Uint64())
	}
	return data[:n]
}
