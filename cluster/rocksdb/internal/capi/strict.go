package capi

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The C API drops an object that it does not know, such as a merge operator,
// and reports success. GetOptionsFromString itself can be told to object.
var getOptionsFromString = []cxxSymbol{
	{"_ZN7rocksdb20GetOptionsFromStringERKNS_13ConfigOptionsERKNS_7OptionsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEPS3_", newStrings},
	{"_ZN7rocksdb20GetOptionsFromStringERKNS_13ConfigOptionsERKNS_7OptionsERKSsPS3_", oldStrings},
}

// configOptions is room for a rocksdb::ConfigOptions, whose first two fields are
// the same in every release.
type configOptions struct {
	_, ignoreUnsupported bool
	_                    [1022]byte
}

type strictCalls struct {
	cxx   cxxCalls
	parse func(config *configOptions, base, text, result ptr) status
	// parseTable is parse for the options of a table. It is nil if config is.
	parseTable func(config *configOptions, base, text, result ptr) status
	// config is nil if the library hides its C++ symbols.
	config *configOptions
}

func (s *strictCalls) bind(handle uintptr) {
	var construct func(*configOptions)
	if s.cxx.bind(handle, &s.parse, getOptionsFromString...) && lookUp(handle, &construct, "_ZN7rocksdb13ConfigOptionsC1Ev") {
		s.config = (*configOptions)(s.cxx.calloc(1, int(unsafe.Sizeof(configOptions{}))))
		construct(s.config)
		s.config.ignoreUnsupported = false
		s.cxx.bind(handle, &s.parseTable, getTableOptionsFromString...)
	}
}

// Check returns the library's objection to an option, if it has one.
func (l *Library) Check(option string) error {
	return l.withOptions([]Options{{option}, nil}, func(made []ptr) error {
		strict := &l.strict
		if strict.config == nil {
			return nil
		}
		text, release := strict.cxx.newString(option)
		defer release()
		// A rocksdb_options_t is a rocksdb::Options.
		if s := strict.parse(strict.config, made[1], text, made[1]); s.Code != 0 {
			return errors.New(unix.BytePtrToString(s.Message))
		}
		return nil
	})
}
