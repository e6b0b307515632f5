package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/cli"
)

// demoLog gives the logs of all parts of the demo one short form: the time, who speaks, and what.
type demoLog struct{ lines *log.Logger }

func newDemoLog(w io.Writer) *demoLog { return &demoLog{log.New(w, "", log.Ltime)} }

func (l *demoLog) of(speaker string, level slog.Level) *slog.Logger {
	return slog.New(slog.NewJSONHandler(l.writer(speaker), &slog.HandlerOptions{Level: level}))
}

// writer takes one JSON record in each write, which is the only form in which the agent hands over its log.
func (l *demoLog) writer(speaker string) io.Writer { return recordWriter{l.lines, speaker} }

type recordWriter struct {
	lines   *log.Logger
	speaker string
}

func (w recordWriter) Write(data []byte) (int, error) {
	text := strings.TrimSpace(string(data))
	var record map[string]any
	if json.Unmarshal(data, &record) == nil {
		text = fmt.Sprint(record[slog.MessageKey])
		for _, key := range slices.Sorted(maps.Keys(record)) {
			if !slices.Contains([]string{slog.MessageKey, slog.TimeKey, slog.LevelKey, "scope", "instance", "dir"}, key) {
				text += fmt.Sprintf("  %s=%v", key, record[key])
			}
		}
	}
	w.lines.Printf("%-8s %s", w.speaker, cli.OneLine(text))
	return len(data), nil
}
