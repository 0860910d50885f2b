// Package collect has the few things that reports do with lists, and that package slices lacks.
package collect

import (
	"slices"
)

// FindOrAdd returns the first element that matches, or else adds fresh. The
// pointer is valid until the list next grows.
func FindOrAdd[T any](list *[]T, fresh T, matches func(T) bool) *T {
	i := slices.IndexFunc(*list, matches)
	if i < 0 {
		i, *list = len(*list), append(*list, fresh)
	}
	return &(*list)[i]
}

// AppendNew appends name unless the list has it.
func AppendNew(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}

// Map returns what f makes of each item.
func Map[T, U any](list []T, f func(T) U) []U {
	all := make([]U, len(list))
	for i, item := range list {
		all[i] = f(item)
	}
	return all
}

// Median needs at least one value.
func Median(values []int64) int64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
