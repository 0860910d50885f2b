// Package compat holds only tests. They guard two promises: programs written
// against a release keep working, and what a release stored still opens.
//
// Each folder under testdata/ is one release, as record.sh recorded it, and every
// test runs once for each folder. The tests use only the built binary and the
// released Go API, so the code behind those is free to move.
package compat
