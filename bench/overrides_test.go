package bench

import (
	"bytes"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk"
)

const (
	zones     = 20
	zonedFile = "settings.properties"
	// commonZone is the value of the key "zone" with no override. It is as long as a zone's name.
	commonZone = "any"
)

func zoneName(number int) string { return fmt.Sprintf("z%02d", number%zones) }

func zoneLine(zone string) []byte { return []byte("zone=" + zone + "\n") }

// watchZoned spreads its clients evenly over the zones, by a label. Each checks that it gets its own zone's
// line if that is overridden, and else the common one.
func watchZoned(mode string, overridden bool) func(string, func([]byte)) error {
	var started atomic.Int64
	return func(address string, hold func([]byte)) error {
		zone := zoneName(int(started.Add(1)))
		want := zoneLine(commonZone)
		if overridden {
			want = zoneLine(zone)
		}
		options := sdk.Options{Server: address, Watch: mode, Labels: map[string]string{"zone": zone}}
		return follow(options, zonedFile, func(content []byte) {
			if !bytes.HasSuffix(content, want) {
				panic(fmt.Sprintf("a client of %s got a file that does not end in %q", zone, want))
			}
			hold(content)
		})
	}
}

// zonedSystem has an override of the file for each of so many zones.
func (i *installation) zonedSystem(name, mode string, sent text, overrides int) *system {
	changes := []adminapi.Change{textChange(zonedFile, string(sent.content(0)))}
	for number := range overrides {
		zone := zoneName(number)
		changes = append(changes, textChange(zonedFile, string(zoneLine(zone))))
		changes[len(changes)-1].For = "zone=" + zone
	}
	i.send(adminapi.PublishRequest{}, changes...)
	s := i.system(name+"_"+mode, i.server)
	s.name = name
	s.publish = func(content []byte) error {
		i.send(adminapi.PublishRequest{}, adminapi.Change{Kind: wire.File, Name: zonedFile, Content: &content})
		return nil
	}
	return s
}

// BenchmarkOverrides delivers a file of which each instance's zone overrides a key, in turn with an installation
// that has no overrides.
func BenchmarkOverrides(b *testing.B) {
	const count, atMost = 1000, 1.25
	for _, shape := range []struct {
		name, mode string
		sent       text
	}{
		{"overrides_stream", "stream", keyedText},
		{"overrides_zookeeper", "zookeeper", keyedText},
		{"overrides_stream_large", "stream", largeKeyedText},
	} {
		b.Run(shape.name, func(b *testing.B) {
			with, without := install(b), install(b)
			with.warmUp()
			without.warmUp()
			figures := race(count, shape.sent,
				with.zonedSystem("zoned", shape.mode, shape.sent, zones),
				without.zonedSystem("plain", shape.mode, shape.sent, 0))
			with.checkMode(shape.mode, count)
			without.checkMode(shape.mode, count)
			result{
				Measure: shape.name, Unit: "ms", Ours: figures["zonedP50"], Small: figures["plainP50"],
				AtMost: atMost, More: figures,
			}.print(b)
			result{
				Measure: shape.name + "_server_cpu", Unit: "ms",
				Ours: figures["zonedServerCPU"], Small: figures["plainServerCPU"], AtMost: atMost,
			}.print(b)
		})
	}
}
