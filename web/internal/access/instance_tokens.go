package access

import "cmp"

// NoToken is the token id of an instance that is known without one.
const NoToken = -1

// InstanceTokenName names the token of an instance, given the stored tokens' names by their ids.
func InstanceTokenName(names map[int64]string, id int64) string {
	if id == NoToken {
		return "(none)"
	}
	return cmp.Or(names[id], SettingsTokenName)
}
