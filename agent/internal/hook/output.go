package hook

import (
	"errors"
	"strings"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	// unsafeStart is how much of an output that lost its start may be the end of a secret, even an escaped one.
	unsafeStart = 6 * wire.MaxItemSize
	keptOutput  = 2 * unsafeStart
)

// Failure is the error of a hook that has output. Its text leaves the output out: see [Describe].
type Failure struct {
	cause  error
	output string
	cut    bool
}

func (f *Failure) Error() string { return f.cause.Error() }
func (f *Failure) Unwrap() error { return f.cause }

// Describe gives err with the last limit bytes of its output. It masks before it cuts,
// because a part of a secret is no longer recognised.
func Describe(err error, limit int, mask func(string) string) string {
	text := mask(err.Error())
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return text
	}
	output := mask(failure.output)
	if failure.cut {
		output = output[min(len(output), unsafeStart):]
	}
	if output = strings.TrimSpace(output); output == "" {
		return text
	}
	if len(output) > limit {
		output = "…" + output[len(output)-limit:]
	}
	return text + ": " + strings.ToValidUTF8(output, "")
}

// tail keeps at least the last keptOutput bytes written to it.
type tail struct {
	mutex sync.Mutex
	data  []byte
	cut   bool
	done  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.done {
		t.data = append(t.data, data...)
	}
	if len(t.data) > 2*keptOutput {
		t.data, t.cut = append(t.data[:0], t.data[len(t.data)-keptOutput:]...), true
	}
	return len(data), nil
}

func (t *tail) failure(cause error) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return &Failure{cause: cause, output: string(t.data), cut: t.cut}
}

// discard frees what is kept, and keeps no more of what background processes write.
func (t *tail) discard() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.data, t.done = nil, true
}
