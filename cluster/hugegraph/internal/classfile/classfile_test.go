package classfile

import (
	"encoding/binary"
	"slices"
	"testing"
)

// class has one method, "m()V", with some code. Its pool has, from 4 on, one integer for each of numbers.
func class(code []byte, numbers ...byte) []byte {
	b := []byte{0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, 55, 0, byte(4 + len(numbers))}
	for _, text := range []string{"m", "()V", "Code"} {
		b = append(append(b, tagText, 0, byte(len(text))), text...)
	}
	for _, n := range numbers {
		b = append(b, 3, 0, 0, 0, n)
	}
	b = append(b, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0) // flags, names, and no interfaces or fields
	b = append(b, 0, 1, 0, 0, 0, 1, 0, 2, 0, 1, 0, 3)
	b = binary.BigEndian.AppendUint32(b, uint32(12+len(code)))
	b = binary.BigEndian.AppendUint32(append(b, 0, 1, 0, 1), uint32(len(code)))
	return slices.Concat(b, code, []byte{0, 0, 0, 0, 0, 0})
}

func TestADigestFollowsWhatAMethodDoes(t *testing.T) {
	const opGoto, opReturn = 167, 177
	digest := func(file []byte) Digest {
		methods, err := Methods(file)
		if err != nil || len(methods) != 1 {
			t.Fatalf("%v: %v", methods, err)
		}
		return methods[Method{"m", "()V"}]
	}
	first := digest(class([]byte{opGoto, 0, 5, opLdc, 4, opReturn}, 7, 8))
	for name, c := range map[string]struct {
		file []byte
		same bool
	}{
		"the constant has moved, and needs a wider instruction": {class([]byte{opGoto, 0, 6, opLdcWide, 0, 5, opReturn}, 8, 7), true},
		"another constant in its place":                         {class([]byte{opGoto, 0, 5, opLdc, 4, opReturn}, 8, 7), false},
		"a jump to another instruction":                         {class([]byte{opGoto, 0, 3, opLdc, 4, opReturn}, 7, 8), false},
	} {
		if same := digest(c.file) == first; same != c.same {
			t.Errorf("%s: the same is %t", name, same)
		}
	}
}

func TestAClassThatIsCutShortIsRefused(t *testing.T) {
	whole := class([]byte{opLdc, 4}, 7)
	for size := range len(whole) {
		if _, err := Methods(whole[:size]); err == nil {
			t.Errorf("%d of %d bytes were taken for a class", size, len(whole))
		}
	}
}

func FuzzMethods(f *testing.F) {
	f.Add(class([]byte{opTableswitch, 0, 0, 0, 0, 0, 0, 20, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 20, opWide, opIinc, 0, 1, 0, 1, opLdc, 4}, 7))
	f.Fuzz(func(t *testing.T, file []byte) {
		if methods, err := Methods(file); (err == nil) == (methods == nil) {
			t.Errorf("%v with %v", methods, err)
		}
	})
}
