package client

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	repeatAfter   = time.Minute
	maxRemembered = 32
)

// quietLog keeps a fault that lasts from flooding the log.
type quietLog struct {
	*slog.Logger

	mu     sync.Mutex
	logged map[string]time.Time
}

// problem logs an error unless it has done so within the last minute, and says whether it did.
// Errors that differ only in numbers, such as ports, count as one.
func (l *quietLog) problem(level slog.Level, message string, err error) bool {
	key := message + strings.Join(strings.FieldsFunc(err.Error(), unicode.IsDigit), "")
	l.mu.Lock()
	for old, when := range l.logged {
		if time.Since(when) >= repeatAfter {
			delete(l.logged, old)
		}
	}
	_, known := l.logged[key]
	fresh := !known && len(l.logged) < maxRemembered
	if fresh {
		if l.logged == nil {
			l.logged = map[string]time.Time{}
		}
		l.logged[key] = time.Now()
	}
	l.mu.Unlock()
	if fresh {
		l.Log(context.Background(), level, message, "error", err)
	}
	return fresh
}
