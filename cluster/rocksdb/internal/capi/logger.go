package capi

import "github.com/ebitengine/purego"

// loggerCalls make an info log that takes nothing. Older releases lack them, and write theirs as usual.
type loggerCalls struct {
	New func(level int32, callback address, private ptr) ptr `c:"logger_create_callback_logger"`
	Set func(options, logger ptr)                            `c:"options_set_info_log"`
}

// aboveEveryLevel is past HEADER_LEVEL, at which each open prints all its options.
const aboveEveryLevel = 6

// silentLogger returns 0 if the library cannot make one.
func (l *Library) silentLogger(handle uintptr) ptr {
	// A few lines ignore the level. Any function that has no effect will do to take those.
	ignore, err := purego.Dlsym(purego.RTLD_DEFAULT, "getpid")
	if err != nil || bind(handle, &l.logger) != "" {
		return 0
	}
	return l.logger.New(aboveEveryLevel, address(ignore), 0)
}
