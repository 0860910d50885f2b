package jacoco

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/classfile"
)

const classSuffix = ".class"

// changedClass is a class whose file differs from the other build's, or is not in it.
type changedClass struct {
	// name has slashes, as in "org/apache/hugegraph/HugeFactory".
	name string
	file []byte
	// methods are those that are new, or whose code differs.
	methods []classfile.Method
}

// classPath is the files that a JVM finds in some jars. Of several with one name, it finds the first.
type classPath struct {
	files map[string]*zip.File
	jars  []io.Closer
}

func openClassPath(jars []string) (*classPath, error) {
	p := &classPath{files: map[string]*zip.File{}}
	for _, path := range jars {
		jar, err := zip.OpenReader(path)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), p.close())
		}
		p.jars = append(p.jars, jar)
		for _, f := range jar.File {
			// Each build writes its time and place into META-INF.
			stamped := strings.HasPrefix(f.Name, "META-INF/") && !strings.HasPrefix(f.Name, "META-INF/services/")
			if p.files[f.Name] == nil && !stamped && !f.FileInfo().IsDir() {
				p.files[f.Name] = f
			}
		}
	}
	return p, nil
}

func (p *classPath) close() (err error) {
	for _, jar := range p.jars {
		err = errors.Join(err, jar.Close())
	}
	return err
}

// compareJars returns the classes of one class path that another does not have as they are. equal says that no file differs.
func compareJars(own, other []string) (classes []changedClass, equal bool, err error) {
	ours, err := openClassPath(own)
	if err != nil {
		return nil, false, err
	}
	defer ours.close()
	theirs, err := openClassPath(other)
	if err != nil {
		return nil, false, err
	}
	defer theirs.close()
	equal = len(ours.files) == len(theirs.files)
	for _, name := range slices.Sorted(maps.Keys(ours.files)) {
		f, old := ours.files[name], theirs.files[name]
		if old != nil && old.CRC32 == f.CRC32 && old.UncompressedSize64 == f.UncompressedSize64 {
			continue
		}
		equal = false
		if strings.HasSuffix(name, classSuffix) {
			class, err := compareClass(f, old)
			if err != nil {
				return nil, false, fmt.Errorf("%s: %w", name, err)
			}
			classes = append(classes, class)
		}
	}
	return classes, equal, nil
}

// compareClass takes nil for a class that the other build lacks.
func compareClass(f, old *zip.File) (changedClass, error) {
	file, methods, err := readClass(f)
	var before map[classfile.Method]classfile.Digest
	if err == nil && old != nil {
		_, before, err = readClass(old)
	}
	digests := slices.Collect(maps.Values(before))
	maps.DeleteFunc(methods, func(m classfile.Method, digest classfile.Digest) bool {
		return before[m] == digest || m.IsNumbered() && slices.Contains(digests, digest)
	})
	return changedClass{strings.TrimSuffix(f.Name, classSuffix), file, slices.Collect(maps.Keys(methods))}, err
}

func readClass(f *zip.File) (file []byte, methods map[classfile.Method]classfile.Digest, err error) {
	r, err := f.Open()
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	if file, err = io.ReadAll(r); err == nil {
		methods, err = classfile.Methods(file)
	}
	return file, methods, err
}
