package rocksdb

import (
	"context"
	"runtime"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

func (system) Releases(ctx context.Context, progress cluster.Progress) ([]string, error) {
	all, err := fetch.Versions(ctx, "org.rocksdb:rocksdbjni", "rocksdb", "-"+runtime.GOARCH, progress)
	return slices.DeleteFunc(all, func(release string) bool {
		_, err := parseRelease(release)
		return err != nil
	}), err
}
