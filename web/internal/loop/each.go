package loop

import "golang.org/x/sync/errgroup"

// Each does work for all the items, at most limit at a time, and returns the first error.
func Each[T any](items []T, limit int, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error { return work(item) })
	}
	return group.Wait()
}
