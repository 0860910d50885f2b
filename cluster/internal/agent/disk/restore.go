package disk

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
)

// luck decides what reached the disk though nothing synced it.
type luck struct {
	keep cluster.Keep
	*rand.Rand
}

func (l luck) toss() bool { return l.IntN(2) == 0 }

// unit is the size of the pieces that reach the disk whole.
func (l luck) unit() int64 {
	if l.keep == cluster.KeepTorn {
		return sectorSize
	}
	return pageSize
}

// restore leaves the file as the disk has it, and returns how many bytes that changed.
func (f *file) restore(l luck) (lost int64, err error) {
	now := f.look()
	if l.keep != cluster.KeepSynced && f.shortest < f.durable && l.toss() {
		l.keep = cluster.KeepSynced // the truncation did not reach the disk, so nothing after it did
	}
	final := f.durable
	if l.keep != cluster.KeepSynced {
		final, err = f.pickSize(l), f.syncTruncation()
	}
	// With even odds for every sector, a long append would always be lost from near its start.
	odds := 2
	if l.keep == cluster.KeepTorn {
		odds <<= l.IntN(6)
		err = errors.Join(err, f.saveZeros(span{pagesOf(f.durable).end, pagesOf(final).end}))
	}
	out, failure := openToWrite(f.handle)
	if err = errors.Join(err, failure, f.recheckDropped(Whole.pages())); failure != nil {
		return 0, err
	}
	defer out.Close()
	lost, err = max(0, now-final), errors.Join(err, out.Truncate(final))
	for _, number := range slices.Sorted(maps.Keys(f.saved)) {
		if !pagesOf(final).has(number) || err != nil {
			break
		}
		_, dropped := f.dropped[number]
		// A page that reached the disk with bytes past the old end reached it whole.
		grown := (number+1)*pageSize > f.durable && final > f.durable
		var changed int64
		changed, err = f.restorePage(out, number, final, l.unit(), func() bool {
			return dropped || l.keep == cluster.KeepSynced || (l.keep == cluster.KeepTorn || !grown) && l.IntN(odds) == 0
		})
		lost += changed
	}
	return lost, err
}

// restorePage asks, for each piece of a page that differs from the disk's, whether it is lost.
func (f *file) restorePage(out *os.File, number, final, unit int64, isLost func() bool) (changed int64, err error) {
	shown, err := readPage(f.handle, number)
	onDisk, failure := f.store.load(f.saved[number])
	if err = errors.Join(err, failure); err != nil {
		return 0, err
	}
	length := min(pageSize, final-number*pageSize)
	for from := int64(0); from < length; from += unit {
		to, differing := min(from+unit, length), int64(0)
		for i := from; i < to; i++ {
			if shown[i] != onDisk[i] {
				differing++
			}
		}
		if differing > 0 && isLost() {
			copy(shown[from:to], onDisk[from:to])
			changed += differing
		}
	}
	if changed > 0 {
		_, err = out.WriteAt(shown[:length], number*pageSize)
	}
	return changed, err
}

// pickSize picks one of the sizes that the file has passed through.
func (f *file) pickSize(l luck) int64 {
	i, unit := l.IntN(len(f.sizes)), l.unit()
	from := f.sizes[i]
	if from.appended && l.toss() {
		if units := f.sizes[i+1].bytes/unit - from.bytes/unit; units > 0 {
			return (from.bytes/unit + 1 + l.Int64N(units)) * unit
		}
	}
	return from.bytes
}

// openToWrite opens a file again, even if the node has since made it read-only.
func openToWrite(f *os.File) (*os.File, error) {
	if mode := fstat(f).permissions(); mode&unix.S_IWUSR == 0 && unix.Chmod(pathOf(f), mode|unix.S_IWUSR) == nil {
		defer func() { _ = unix.Chmod(pathOf(f), mode) }() // it has just worked
	}
	return open(pathOf(f), os.O_WRONLY)
}
