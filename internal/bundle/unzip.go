package bundle

// Unzip reads the files of another system's zip by their paths, within the limits of a release.
func Unzip(data []byte) (map[string][]byte, error) {
	members, err := listZip(data)
	if err != nil {
		return nil, err
	}
	if err := checkMembers(members); err != nil {
		return nil, err
	}
	files := make(map[string][]byte, len(members))
	for _, m := range members {
		if files[m.name], err = m.read(); err != nil {
			return nil, err
		}
	}
	return files, nil
}
