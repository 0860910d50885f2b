package tape

import (
	"io/fs"
	"os"
)

// Image is what a power cut would leave of a data folder. A folder comes before the files in it.
type Image []File

// File is a plain file or a folder.
type File struct {
	// Name is relative to the data folder.
	Name string
	Mode fs.FileMode
	Data []byte
	// LinkOf, unless empty, is an earlier name of the same file.
	LinkOf string
}

// Write puts the image in an empty folder.
func (image Image) Write(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range image {
		switch {
		case f.Mode.IsDir():
			err = root.Mkdir(f.Name, f.Mode.Perm())
		case f.LinkOf != "":
			err = root.Link(f.LinkOf, f.Name)
		default:
			err = root.WriteFile(f.Name, f.Data, f.Mode.Perm())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
