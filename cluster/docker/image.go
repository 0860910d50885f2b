package docker

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/pkg/jsonmessage"
	"github.com/gofrs/flock"

	"github.com/stalemate-dev/stalemate/cluster/internal/libraries"
)

// assembleImage returns an image that holds the loader and the shared libraries
// that the binaries need. It is named after its content, so later runs reuse it.
func (s *sandbox) assembleImage(ctx context.Context, binaries, mounted []string) (string, error) {
	needed, err := libraries.Of(ctx, binaries)
	if err != nil {
		return "", err
	}
	var folders []string
	for _, library := range needed {
		folders = append(folders, filepath.Dir(library))
	}
	needed = slices.DeleteFunc(needed, func(library string) bool {
		return slices.ContainsFunc(mounted, func(m string) bool { return strings.HasPrefix(library+"/", m+"/") })
	})
	slices.Sort(folders)
	search := strings.Join(slices.Compact(folders), ":")
	sum := sha256.New()
	fmt.Fprintln(sum, search)
	for _, library := range needed {
		info, err := os.Stat(library)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(sum, library, info.Size(), info.ModTime().UnixNano())
	}
	name := fmt.Sprintf("stalemate-node:%x", sum.Sum(nil)[:6])

	// A second import under the same name would orphan the first.
	lock := flock.New(filepath.Join(filepath.Dir(s.space.Dir), "image.lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return "", err
	}
	if _, err := s.engine.ImageInspect(ctx, name); err == nil {
		return name, nil
	}
	return name, s.engine.importImage(ctx, name, needed, search)
}

// localName gives an image that the engine already has its full name, registry
// included. testcontainers would put the user's hub prefix before a short name,
// and pull that. An image that has to be pulled keeps its name, and gets the prefix.
func (e *engine) localName(ctx context.Context, name string) string {
	found, _ := e.ImageInspect(ctx, name)
	for _, known := range slices.Concat(found.RepoTags, found.RepoDigests) {
		if full, err := reference.ParseNormalizedNamed(known); err == nil {
			return full.String()
		}
	}
	return name
}

func (e *engine) importImage(ctx context.Context, name string, libraries []string, search string) error {
	archive, sink := io.Pipe()
	defer archive.Close()
	go func() { sink.CloseWithError(writeArchive(sink, libraries)) }()
	options := image.ImportOptions{Changes: []string{fmt.Sprintf("ENV LD_LIBRARY_PATH=%q", search)}}
	reply, err := e.ImageImport(ctx, image.ImportSource{Source: archive, SourceName: "-"}, name, options)
	if err != nil {
		return err
	}
	defer reply.Close()
	return jsonmessage.DisplayJSONMessagesStream(reply, io.Discard, 0, false, nil)
}

func writeArchive(w io.Writer, libraries []string) error {
	archive := tar.NewWriter(w)
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}); err != nil {
		return err
	}
	for _, library := range libraries {
		content, err := os.ReadFile(library)
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: library[1:], Mode: 0o755, Size: int64(len(content))}); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}
