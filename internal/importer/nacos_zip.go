package importer

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/rollcall-config/rollcall/internal/bundle"
)

// The files in which an export describes its configs: since Nacos 1.4.2 and 2.0.1, and before.
const (
	nacosMetadata    = ".metadata.yml"
	nacosOldMetadata = ".meta.yml"
)

// ReadNacosZip reads either kind of export. It notes what the zip lists and lacks.
func ReadNacosZip(r *Reading, data []byte) ([]NacosConfig, error) {
	files, err := bundle.Unzip(data)
	if err != nil {
		return nil, err
	}
	files = withoutWrapper(files)
	var configs []NacosConfig
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name == nacosMetadata || name == nacosOldMetadata {
			continue
		}
		group, dataID, _ := strings.Cut(name, "/")
		if dataID == "" || strings.Contains(dataID, "/") {
			return nil, fmt.Errorf("the zip holds %.200q, and an export of Nacos holds only GROUP/DATAID", name)
		}
		configs = append(configs, NacosConfig{Group: group, DataID: dataID, Content: files[name]})
	}
	if text, found := files[nacosOldMetadata]; found {
		if err := applyOldMetadata(configs, text); err != nil {
			return nil, fmt.Errorf("%s: %w", nacosOldMetadata, err)
		}
	}
	if text, found := files[nacosMetadata]; found {
		if err := applyMetadata(r, configs, text); err != nil {
			return nil, fmt.Errorf("%s: %w", nacosMetadata, err)
		}
	}
	return configs, nil
}

// withoutWrapper takes off the folder that is around an export which was unpacked and packed again.
func withoutWrapper(files map[string][]byte) map[string][]byte {
	inner := make(map[string][]byte, len(files))
	wrapper := ""
	for name, content := range files {
		top, rest, _ := strings.Cut(name, "/")
		fitsInside := rest == nacosMetadata || rest == nacosOldMetadata || strings.Contains(rest, "/")
		if !fitsInside || wrapper != "" && top != wrapper {
			return files
		}
		wrapper, inner[rest] = top, content
	}
	return inner
}

func applyMetadata(r *Reading, configs []NacosConfig, text []byte) error {
	var document struct {
		Metadata *[]struct {
			Group   string `yaml:"group"`
			DataID  string `yaml:"dataId"`
			Type    string `yaml:"type"`
			AppName string `yaml:"appName"`
		} `yaml:"metadata"`
	}
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	if document.Metadata == nil {
		return errors.New("it has no list named metadata")
	}
	byPath := make(map[string]*NacosConfig, len(configs))
	for i := range configs {
		byPath[configs[i].path()] = &configs[i]
	}
	for i, item := range *document.Metadata {
		listed := NacosConfig{Group: strings.TrimSpace(item.Group), DataID: strings.TrimSpace(item.DataID)}
		config := byPath[listed.path()]
		switch {
		case listed.Group == "" || listed.DataID == "":
			return fmt.Errorf("item %d lacks its group or its dataId", i+1)
		case config == nil:
			r.Note(Failed, "group "+listed.Group, listed.ref().String(),
				"%s lists it, and the zip lacks it", nacosMetadata)
		default:
			config.Type, config.App = item.Type, strings.TrimSpace(item.AppName)
		}
	}
	return nil
}

// applyOldMetadata reads lines of GROUP.DATAID.app=NAME, in which the dataId's last dot is a tilde.
func applyOldMetadata(configs []NacosConfig, text []byte) error {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return errors.New("it is not UTF-8")
	}
	apps := map[string]string{}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(text))
	for i, line := range strings.Split(lines, "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		key, app, found := strings.Cut(line, "=")
		key, isApp := strings.CutSuffix(strings.TrimSpace(key), ".app")
		if !found || !isApp {
			return fmt.Errorf("line %d is not GROUP.DATAID.app=NAME", i+1)
		}
		apps[key] = strings.TrimSpace(app)
	}
	for i, config := range configs {
		dataID := config.DataID
		if extension := path.Ext(dataID); extension != "" {
			dataID = strings.TrimSuffix(dataID, extension) + "~" + extension[1:]
		}
		configs[i].App = apps[config.Group+"."+dataID]
	}
	return nil
}
