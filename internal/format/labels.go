package format

// Labels names the keys by which the file's documents pair with those of a file that is laid over it.
// Both files have such a key, though neither overrides the other's.
func (d *Document) Labels() map[string]bool {
	labels, parts := map[string]bool{}, d.parts()
	for _, p := range parts {
		for _, at := range p.labels {
			if len(parts) > 1 || p.isObject || activationOf(p.keys[at].Name) != "" {
				labels[d.Keys[p.first+at].Name] = true
			}
		}
	}
	return labels
}
