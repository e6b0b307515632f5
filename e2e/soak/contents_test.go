//go:build linux

package soak

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/e2e/soak/history"
)

const (
	// firstFile and lastFile are new in each release, and start with its label and number.
	firstFile, lastFile, fileSize = "first.txt", "last.txt", 512
	// textFile goes out as a patch. It has few contents, so that replicas' caches and backups stay small.
	textFile, textSize, texts = "large.txt", 32 << 10, 61
	// secretFile is large enough for a patch, which it must do without.
	secretFile, secretSize, secrets = "key.txt", 8 << 10, 5
)

var fileNames = []string{firstFile, secretFile, textFile, lastFile}

// lines are 32 bytes each, and compress no better than a table of keys does.
func lines(seed uint64, size int) (text []byte) {
	random := rand.New(rand.NewPCG(seed, 0))
	for len(text) < size {
		text = fmt.Appendf(text, "line %09d %016x\n", len(text)/32, random.Uint64())
	}
	return text
}

var plainText = sync.OnceValue(func() []byte { return lines(secrets, textSize) })

// text has one line marked, so any two of its contents differ in two lines.
func text(number int64) []byte {
	content := slices.Clone(plainText())
	copy(content[number%texts*512:], "MARK")
	return content
}

// secret changes now and then, and only in one scope, since a release that changes a secret is never undone.
func secret(scope string, number int64) []byte {
	if scope != raceScope {
		number = 0
	}
	return lines(uint64(number/10%secrets), secretSize)
}

func contents(scope, label string, number int64) map[string][]byte {
	files := map[string][]byte{textFile: text(number), secretFile: secret(scope, number)}
	for _, name := range []string{firstFile, lastFile} {
		line := fmt.Appendf(nil, "%s %d %s\n", label, number, name)
		files[name] = bytes.Repeat(line, fileSize/len(line))
	}
	return files
}

func refusePoison(content []byte) error {
	if bytes.HasPrefix(content, []byte(history.Poison)) {
		return errors.New("the release is poison")
	}
	return nil
}
