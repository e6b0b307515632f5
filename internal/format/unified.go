package format

import udiff "github.com/aymanbagabas/go-udiff"

// UnifiedDiff returns the lines that differ, with three lines of context, or "" if the texts are equal.
func UnifiedDiff(oldName, newName, old, new string) string {
	return udiff.Unified(oldName, newName, old, new)
}
