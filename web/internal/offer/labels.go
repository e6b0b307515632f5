package offer

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/selector"
)

// The labels for which other systems' protocols have a place of their own.
const (
	// GrayLabel holds what the gray rules of Apollo and of Nacos match.
	GrayLabel     = "label"
	NacosAppLabel = "AppName"
	NacosTagLabel = "Vipserver-Tag"
)

// NacosGrayLabels are what Nacos's gray rules match. The first that a client has is also its [GrayLabel].
var NacosGrayLabels = []string{"nacos.config.gray.label", "nacos_config_gray_label", NacosTagLabel}

// labelling is how far a kind of client can give labels. Its zero value is for one that can give none.
type labelling struct {
	// gray are given only by the clients that are to differ. So one that does not give them does not have them.
	gray []string
	// automatic come with no setting, and so do not show that anyone has labelled the client.
	automatic []string
	// free says that some clients of the kind can give any other label. One that has is taken to have given all.
	free bool
}

var (
	apolloLabels = labelling{gray: []string{GrayLabel}}
	nacosLabels  = labelling{
		gray: append([]string{GrayLabel}, NacosGrayLabels...), automatic: []string{NacosAppLabel}, free: true,
	}
)

// knows says whether the labels that a client has given settle what it has under a name.
func (l *labelling) knows(name string, given map[string]string) bool {
	if _, has := given[name]; has || slices.Contains(l.gray, name) {
		return true
	}
	if !l.free || slices.Contains(l.automatic, name) {
		return false
	}
	for other := range given {
		if !slices.Contains(l.gray, other) && !slices.Contains(l.automatic, other) {
			return true
		}
	}
	return false
}

// LeavesOpen says whether some selector may be meant for a client, and fails to match it only by labels that are not
// known of it.
func (a Abilities) LeavesOpen(all selector.All, given map[string]string) bool {
	return a.labels != nil &&
		slices.ContainsFunc(all, func(s selector.Selector) bool { return a.labels.leavesOpen(s, given) })
}

func (l *labelling) leavesOpen(s selector.Selector, given map[string]string) (open bool) {
	if s.Kind() != selector.ByLabels {
		return false
	}
	for term := range strings.SplitSeq(s.String(), "+") {
		name, wanted, _ := strings.Cut(term, "=")
		switch value, has := given[name]; {
		case !l.knows(name, given):
			open = true
		case !has || value != wanted:
			return false
		}
	}
	return open
}
