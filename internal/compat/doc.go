// Package compat holds only tests. They guard two promises: a program that follows
// a release's docs keeps working, and what a release stored still opens.
//
// Each folder under testdata/ is one release, as record.sh recorded it. The tests
// use only the built binary and the Go program that the release's docs show, so
// the code behind those is free to move.
package compat
