package reports

import "slices"

// findOrAdd returns the first element that matches, or else adds fresh. The
// pointer is valid until the list next grows.
func findOrAdd[T any](list *[]T, fresh T, matches func(T) bool) *T {
	i := slices.IndexFunc(*list, matches)
	if i < 0 {
		i, *list = len(*list), append(*list, fresh)
	}
	return &(*list)[i]
}

// appendNew appends name unless the list has it.
func appendNew(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}

func mapped[T, U any](list []T, f func(T) U) []U {
	all := make([]U, len(list))
	for i, item := range list {
		all[i] = f(item)
	}
	return all
}
