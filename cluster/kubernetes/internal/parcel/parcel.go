// Package parcel carries files into a pod of any image, as a user that may write nowhere in it.
// Each file keeps its path, so no flag, setting or report needs rewriting. For that the pod has
// an empty volume over the folder that the path begins with.
package parcel

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Tools is the volume for what cannot keep its path: programs in its bin, and libraries in its lib.
const Tools = "/stalemate"

// imageFolders belong to the image, and no volume may hide them.
var imageFolders = []string{"", "bin", "sbin", "lib", "lib32", "lib64", "etc", "dev", "proc", "sys", "run"}

// Volume returns the folder that must be a volume if a pod is to have an absolute path. It is
// empty for a path that only the image can have.
func Volume(path string) string {
	parts := strings.Split(filepath.Clean(path), "/")[1:]
	// The image's own files lie beside these.
	depth, shared := map[string]int{"opt": 2, "var": 3, "usr": 4}[parts[0]]
	if !shared {
		depth = 1
	}
	if slices.Contains(imageFolders, parts[0]) || len(parts) < depth {
		return ""
	}
	volume := "/" + filepath.Join(parts[:depth]...)
	if info, err := os.Stat(volume); err == nil && !info.IsDir() {
		return ""
	}
	return volume
}

// Volumes returns those for the paths, and Tools and /tmp, in order.
func Volumes(paths ...string) []string {
	all := []string{Tools, "/tmp"}
	for _, path := range paths {
		if volume := Volume(path); volume != "" {
			all = append(all, volume)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Item is a file or a folder, with the path that it gets.
type Item struct{ From, To string }

// InPlace returns the items that keep their paths. It leaves out those that cannot, and those inside another.
func InPlace(paths ...string) (items []Item) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if Volume(path) != "" && !slices.ContainsFunc(items, func(outer Item) bool { return strings.HasPrefix(path, outer.From+"/") }) {
			items = append(items, Item{path, path})
		}
	}
	return items
}

// Packer writes items as a tar archive, to be unpacked at the root.
type Packer struct {
	// Owner is the user and group of every file, for a tar that runs as root.
	Owner int
	// Skip, if not nil, leaves out a file, or a folder with all in it.
	Skip func(path string, info fs.FileInfo) bool
}

// Pack follows a link unless it leads to a place inside its own item.
func (p Packer) Pack(w io.Writer, items []Item) error {
	archive := tar.NewWriter(w)
	for _, item := range items {
		if err := p.add(archive, item, item.From, nil); err != nil {
			return err
		}
	}
	return archive.Close()
}

// add is given the folders that item lies in, so that it follows no link back to one.
func (p Packer) add(archive *tar.Writer, item Item, root string, within []fs.FileInfo) error {
	link, _ := os.Readlink(item.From)
	if link != "" && !filepath.IsAbs(link) && strings.HasPrefix(filepath.Join(filepath.Dir(item.From), link), root+"/") {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: item.To[1:], Linkname: link, Uid: p.Owner, Gid: p.Owner})
	}
	info, err := os.Stat(item.From)
	if errors.Is(err, fs.ErrNotExist) && len(within) > 0 { // a link to nothing, or a file that has just gone
		return nil
	} else if err != nil {
		return err
	}
	loops := slices.ContainsFunc(within, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) })
	if loops || !info.IsDir() && !info.Mode().IsRegular() || p.Skip != nil && p.Skip(item.From, info) {
		return nil
	}
	// The JVM tells a changed jar by its exact time, which only this format keeps.
	header := &tar.Header{Name: item.To[1:], Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Uid: p.Owner, Gid: p.Owner, Format: tar.FormatPAX}
	if !info.IsDir() {
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
		return addFile(archive, header, item.From)
	}
	entries, err := os.ReadDir(item.From)
	header.Typeflag, header.Mode = tar.TypeDir, header.Mode|0o700
	if err == nil && Volume(item.To) != item.To { // a volume is root's
		err = archive.WriteHeader(header)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		name := entries[i].Name()
		err = p.add(archive, Item{filepath.Join(item.From, name), filepath.Join(item.To, name)}, root, append(within, info))
	}
	return err
}

func addFile(archive *tar.Writer, header *tar.Header, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, header.Size)
	return err
}
