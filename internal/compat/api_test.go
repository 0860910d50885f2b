package compat

import (
	"archive/zip"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

func TestGoAPI(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		current := currentAPI(t)
		released := releasedAPI(t, release)
		for _, old := range released {
			if now := current[old.Path()]; now != nil {
				followAliases(old, now)
			}
		}
		for _, old := range released {
			now := current[old.Path()]
			if now == nil {
				t.Errorf("package %s has gone", old.Path())
				continue
			}
			for _, change := range apidiff.Changes(old, now).Changes {
				if !change.Compatible {
					t.Errorf("%s: %s", old.Name(), change.Message)
				}
			}
			compareJSONTags(t, old, now)
		}
	})
}

// releasedAPI reads the packages outside internal/ from what "apidiff -m -w" wrote.
func releasedAPI(t *testing.T, release string) (all []*types.Package) {
	archive, err := zip.OpenReader(filepath.Join(release, "api.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for _, entry := range archive.File {
		path, isPackage := strings.CutSuffix(entry.Name, ".x")
		if !isPackage || slices.Contains(strings.Split(path, "/"), "internal") {
			continue
		}
		data, err := entry.Open()
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := gcexportdata.Read(data, token.NewFileSet(), map[string]*types.Package{}, path)
		if err != nil {
			t.Fatalf("%v; record.sh can make api.zip again", err)
		}
		if pkg.Name() != "main" {
			all = append(all, pkg)
		}
	}
	if len(all) == 0 {
		t.Fatal("api.zip has no packages")
	}
	return all
}

func currentAPI(t *testing.T) map[string]*types.Package {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+"/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the module does not load: ", err)
	}
	all := map[string]*types.Package{}
	for _, pkg := range loaded {
		all[pkg.PkgPath] = pkg.Types
	}
	return all
}

// followAliases lets a released type move to another package and leave an alias.
// apidiff alone calls that a break, and does not look inside the type. So the
// moved type is given its old package and name, and is compared field by field.
func followAliases(old, now *types.Package) {
	for _, name := range old.Scope().Names() {
		was, _ := old.Scope().Lookup(name).(*types.TypeName)
		alias, _ := now.Scope().Lookup(name).(*types.TypeName)
		if was == nil || was.IsAlias() || !was.Exported() || alias == nil {
			continue
		}
		if moved, ok := types.Unalias(alias.Type()).(*types.Named); ok && moved.Obj().Pkg() != now && moved.Obj().Pkg() != nil {
			*moved.Obj() = *types.NewTypeName(alias.Pos(), now, name, moved.Origin())
		}
	}
}

// compareJSONTags covers the fields that no recorded output happens to hold.
// apidiff ignores the tags of a named struct.
func compareJSONTags(t *testing.T, old, now *types.Package) {
	for _, name := range old.Scope().Names() {
		was, is := old.Scope().Lookup(name), now.Scope().Lookup(name)
		if _, isType := was.(*types.TypeName); !isType || !was.Exported() || is == nil {
			continue
		}
		before, after := jsonTags(was.Type()), jsonTags(is.Type())
		for _, field := range slices.Sorted(maps.Keys(before)) {
			if omitted, there := after[field]; !there {
				t.Errorf("%s.%s: the JSON field %q has gone", old.Name(), name, field)
			} else if omitted && !before[field] {
				t.Errorf("%s.%s: the JSON field %q is now left out when empty", old.Name(), name, field)
			}
		}
	}
}

// jsonTags says of each tagged field of a struct whether it is left out when empty.
func jsonTags(t types.Type) map[string]bool {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields := map[string]bool{}
	s, _ := t.Underlying().(*types.Struct)
	for i := 0; s != nil && i < s.NumFields(); i++ {
		name, options, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
		if name == "" && s.Field(i).Embedded() {
			maps.Copy(fields, jsonTags(s.Field(i).Type()))
		} else if name != "" && name != "-" {
			fields[name] = strings.Contains(options, "omit")
		}
	}
	return fields
}
