package wire

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// maxLabelsInURL keeps a cursor within the 8 KiB that proxies allow for a request's first line.
const maxLabelsInURL = 4 << 10

// Labels are an instance's as a cursor has them: KEY=VALUE, each ended by a line feed. They are empty if they are
// not given, and one line feed if there are none.
type Labels string

// LabelsOf gives no labels where they are too long for a URL. The server then has them from reports.
func LabelsOf(labels map[string]string) Labels {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	if len(url.Values{"label": pairs}.Encode()) > maxLabelsInURL {
		return ""
	}
	return Labels(strings.Join(pairs, "\n") + "\n")
}

func (l Labels) pairs() []string { return strings.Split(strings.TrimSuffix(string(l), "\n"), "\n") }

// Map decodes them.
func (l Labels) Map() map[string]string {
	labels := map[string]string{}
	for _, pair := range l.pairs() {
		if key, value, found := strings.Cut(pair, "="); found {
			labels[key] = value
		}
	}
	return labels
}

func parseLabels(pairs []string) (Labels, error) {
	if len(pairs) == 0 {
		return "", nil
	}
	if len(pairs) > MaxLabels {
		return "", fmt.Errorf("an instance has at most %d labels", MaxLabels)
	}
	for _, pair := range pairs {
		isPair := strings.Contains(pair, "=") && !strings.Contains(pair, "\n") && len(pair) <= 2*MaxLabelLength+1
		if pair != "" && !isPair {
			return "", fmt.Errorf("the label %.80q is not KEY=VALUE, each of at most %d bytes", pair, MaxLabelLength)
		}
	}
	return Labels(strings.Join(pairs, "\n") + "\n"), nil
}
