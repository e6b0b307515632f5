package secrettext

import (
	"regexp"
	"strings"
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	nonWord   = regexp.MustCompile(`[^a-z]+`)
	// passwordName looks at the end of a name, since password.min-length and token-url name no password.
	passwordName = regexp.MustCompile(`(?:password|passwd|passphrase|secret|requirepass|masterauth|credentials?|` +
		`\b(?:pass|pwd|pw|token|(?:api|access|secret|private|signing|encryption|master|app) ?key))$`)
)

// LooksLikePassword says whether a key is named like a password, and has a value that could be one.
func LooksLikePassword(key, value string) bool {
	encrypted := strings.HasPrefix(value, "ENC(") || strings.HasPrefix(value, "{cipher}")
	if len(value) < minPart || encrypted || strings.Contains(value, "${") || commonValues[strings.ToLower(value)] {
		return false
	}
	const longestEnding = 32
	words := strings.ToLower(wordStart.ReplaceAllString(key[max(0, len(key)-longestEnding):], "$1 $2"))
	return passwordName.MatchString(strings.TrimSpace(nonWord.ReplaceAllString(words, " ")))
}

// Count says how often a secret stands in a text. A short one counts only as a whole word, as for a [Masker].
func Count(text, secret string) (count int) {
	for start := 0; secret != ""; start += len(secret) {
		offset := strings.Index(text[start:], secret)
		if offset < 0 {
			break
		}
		start += offset
		if len(secret) >= minEmbedded || standsAlone(text, start, start+len(secret)) {
			count++
		}
	}
	return count
}
