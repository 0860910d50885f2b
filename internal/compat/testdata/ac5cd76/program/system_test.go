package main

import (
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/cluster/process"
)

func TestSystemConforms(t *testing.T) {
	if err := clustertest.TestSystem(t.Context(), clustertest.SystemTest{System: system{}, Runtime: process.New()}); err != nil {
		t.Error(err)
	}
}
