package delivery

import "time"

// job is work that makes an answer better, and that nobody has to wait for.
type job[T any] struct {
	began time.Time
	done  chan struct{}
	value T
}

func start[T any](work func() T) *job[T] {
	j := &job[T]{began: time.Now(), done: make(chan struct{})}
	go func() {
		defer close(j.done)
		j.value = work()
	}()
	return j
}

func (j *job[T]) result() T {
	<-j.done
	return j.value
}

// within returns the result, unless the job is still under way so long after its start.
func (j *job[T]) within(patience time.Duration, otherwise T) T {
	select {
	case <-j.done:
		return j.value
	default:
	}
	select {
	case <-j.done:
		return j.value
	case <-time.After(time.Until(j.began.Add(patience))):
		return otherwise
	}
}

// turns lets as much work run at once as it has room.
type turns chan struct{}

func (t turns) take(work func()) {
	t <- struct{}{}
	defer func() { <-t }()
	work()
}
