// Package controls holds only tests. A scenario that holds proves something only
// if it can fail, so each named scenario needs a positive control: a known bug in
// some release, an entry in the flaws suite, or a doctored history here.
package controls
