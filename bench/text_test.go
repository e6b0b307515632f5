package bench

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	seeded "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Each content holds its number, in so many digits.
const numberDigits = 6

// text is a series of numbered contents.
type text struct {
	name string
	size int
	// edited says that the contents differ in one line. Otherwise they have nothing in common.
	edited bool
	// keyed says that they are properties with the same keys, of which the last is "zone".
	keyed bool
}

var (
	smallText  = text{name: "small", size: small}
	largeText  = text{name: "large", size: large}
	editedText = text{name: "edited", size: 1 << 20, edited: true}

	keyedText      = text{name: "keyed", size: small, keyed: true}
	largeKeyedText = text{name: "large-keyed", size: large, keyed: true}

	texts = map[string]text{
		smallText.name: smallText, largeText.name: largeText, editedText.name: editedText,
		keyedText.name: keyedText, largeKeyedText.name: largeKeyedText,
	}
)

// content is text that starts with its number, and has nothing in common with any other content.
func content(number, size int) []byte {
	random := make([]byte, size/2)
	_, _ = rand.Read(random) // documented never to fail
	return hex.AppendEncode(fmt.Appendf(nil, "%0*d", numberDigits, number), random)[:size]
}

const numberKey = "build="

// properties starts with its number, and has a new random value on each line of 50 bytes.
func properties(number, size int) []byte {
	lines := fmt.Appendf(nil, "%s%0*d\n", numberKey, numberDigits, number)
	for key := 0; len(lines) < size; key++ {
		lines = fmt.Appendf(lines, "service%04d.access.key=%s\n", key, rand.Text())
	}
	last := zoneLine(commonZone)
	return append(fit(lines, size-len(last)), last...)
}

// content of an edited text has its number in the line that changes, which is in the middle. That line's
// length changes too, so that the rest of the file moves.
func (t text) content(number int) []byte {
	if t.keyed {
		return properties(number, t.size)
	}
	if !t.edited {
		return content(number, t.size)
	}
	head, tail := configHalves()
	const key = "build.id="
	line := fmt.Appendf(nil, "%s%0*d%s\n", key, numberDigits, number, rand.Text()[:t.extra(number)])
	return slices.Concat(
		fit(head, t.size/2-len(key)), line, fit(tail, t.size/2-numberDigits-len("\n")),
	)
}

// extra is by how many bytes a content is longer than the text's size.
func (t text) extra(number int) int {
	if !t.edited {
		return 0
	}
	return number % 16
}

// number reads a content's number, and says whether the content has the length that goes with it.
func (t text) number(content []byte) (number int, whole bool) {
	if len(content) < t.size {
		return 0, false
	}
	at := 0
	switch {
	case t.edited:
		at = t.size / 2
	case t.keyed:
		at = len(numberKey)
	}
	number, err := strconv.Atoi(string(content[at : at+numberDigits]))
	return number, err == nil && len(content) == t.size+t.extra(number)
}

// fit cuts lines to a size, and fills what whole lines leave with empty ones.
func fit(lines []byte, size int) []byte {
	end := bytes.LastIndexByte(lines[:size], '\n') + 1
	return slices.Concat(lines[:end], bytes.Repeat([]byte("\n"), size-end))
}

var configHalves = sync.OnceValues(func() (head, tail []byte) {
	return configText(1, editedText.size/2), configText(2, editedText.size/2)
})

// configText is at least so many bytes of settings for many services, which are the same for the same seed.
// Names come from a small vocabulary, and hosts, numbers and ids are random.
func configText(seed uint64, size int) []byte {
	random := seeded.New(seeded.NewPCG(seed, 0))
	oneOf := func(words string) func() string {
		list := strings.Fields(words)
		return func() string { return list[random.IntN(len(list))] }
	}
	word := oneOf(`account audit auth basket billing booking catalog checkout coupon courier credit customer delivery
		device email export feed fraud gateway geo identity image import inventory invoice ledger loyalty media member
		message metrics notify offer order partner payment payout pricing profile quota rating refund report review
		risk routing search session shipping stock storage supplier tax ticket tracking upload vendor wallet warehouse`)
	part := oneOf("api cache client consumer db grpc http pool producer queue replica retry scheduler worker")
	region := oneOf("ap-east-1 ap-south-1 eu-central-1 eu-west-1 eu-west-2 sa-east-1 us-east-1 us-east-2 us-west-2")
	limit := oneOf("batch-size burst max-connections max-idle min-idle queue-length rate-limit threads weight")
	period := oneOf("backoff connect-timeout idle-timeout interval keep-alive read-timeout ttl write-timeout")
	feature := oneOf("compression enabled failover metrics sticky tls tracing verify-host")
	unit, onOff, level := oneOf("ms ms s m"), oneOf("true false"), oneOf("DEBUG INFO INFO WARN ERROR")
	host := func() string {
		return fmt.Sprintf("%s-%02d.%s.internal.example.com:%d", word(), random.IntN(40), region(), 3000+random.IntN(7000))
	}
	settings := []func() string{
		func() string { return fmt.Sprintf("%s=%d", limit(), 1+random.IntN(2000)) },
		func() string { return fmt.Sprintf("%s=%d", limit(), 1<<random.IntN(14)) },
		func() string { return fmt.Sprintf("%s=%d%s", period(), 5*(1+random.IntN(200)), unit()) },
		func() string { return feature() + "=" + onOff() },
		func() string { return "log-level=" + level() },
		func() string { return fmt.Sprintf("sample-rate=%.3f", random.Float64()) },
		func() string { return "hosts=" + host() + "," + host() },
		func() string {
			return fmt.Sprintf("url=https://%s/v%d/%s/%s", host(), 1+random.IntN(3), word(), word())
		},
		func() string {
			return fmt.Sprintf("allow=10.%d.%d.0/%d", random.IntN(256), random.IntN(256), 20+random.IntN(9))
		},
		func() string { return fmt.Sprintf("id=%016x%016x", random.Uint64(), random.Uint64()) },
	}
	var lines []byte
	for len(lines) < size {
		service := word() + "-" + word()
		lines = fmt.Appendf(lines, "\n# Owned by the %s team, see OPS-%d.\n", word(), random.IntN(30000))
		for range 4 + random.IntN(12) {
			lines = fmt.Appendf(lines, "%s.%s.%s\n", service, part(), settings[random.IntN(len(settings))]())
		}
	}
	return lines
}
