package fetch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
)

// InstallMaven tells a user how to get mvn.
const InstallMaven = "install Maven (Debian and Ubuntu: apt-get install maven)"

const mavenTimeout = 30 * time.Minute

var (
	releaseForm = regexp.MustCompile(`^\d{1,4}(\.\d{1,4}){2,3}$`)
	download    = regexp.MustCompile(`Downloading from \S+ (\S+)`)
	notFound    = regexp.MustCompile(`Could not find artifact|was not found in|Failure to find`)

	errNotFound = errors.New("mvn cannot find")
)

// ParseRelease returns a release's number, without the "v" of its tag. It rejects
// anything else, before that reaches a path or a command line.
func ParseRelease(release, example string) (string, error) {
	number := strings.TrimPrefix(strings.ToLower(release), "v")
	if !releaseForm.MatchString(number) {
		return "", fmt.Errorf("release %q is not a release number such as %s", release, example)
	}
	return number, nil
}

// HaveMaven reports whether mvn is on the PATH.
func HaveMaven() bool {
	_, err := exec.LookPath("mvn")
	return err == nil
}

// Maven runs mvn in dir to fetch what, such as "RocksDB 11.8.1". A release that
// does not exist, or a missing mvn, is a *cluster.InputError.
func Maven(ctx context.Context, what, dir string, progress cluster.Progress, args ...string) error {
	if !HaveMaven() {
		return &cluster.InputError{Err: fmt.Errorf("%s is not in the cache, and there is no mvn to fetch it: %s, or pass --build", what, InstallMaven)}
	}
	progress.Note("fetching " + what + " with mvn; later runs use the cache")
	progress.Status("fetching " + what + ": starting mvn")
	ctx, cancel := context.WithTimeout(ctx, mavenTimeout)
	defer cancel()
	cmd := child.Command(ctx, "mvn", append([]string{"--batch-mode"}, args...)...)
	output, sink := io.Pipe()
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, sink, sink
	cause := make(chan string)
	go func() { cause <- follow(output, what, progress) }()
	err := child.Run(cmd)
	sink.Close()
	switch why := <-cause; {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("fetching %s: %w", what, context.Cause(ctx))
	case notFound.MatchString(why):
		return &cluster.InputError{Err: fmt.Errorf("%w %s: %s", errNotFound, what, why)}
	default:
		return fmt.Errorf("fetching %s: mvn: %w", what, errors.Join(err, errors.New(why)))
	}
}

// follow reports downloads, and returns Maven's first error or else its last output.
func follow(output io.Reader, what string, progress cluster.Progress) string {
	var firstError, last string
	files := 0
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		last = lines.Text()
		if m := download.FindStringSubmatch(last); m != nil {
			files++
			progress.Status(fmt.Sprintf("fetching %s: file %d, %s", what, files, path.Base(m[1])))
		} else if text, ok := strings.CutPrefix(last, "[ERROR] "); ok && (firstError == "" || !notFound.MatchString(firstError) && notFound.MatchString(text)) {
			firstError = text
		}
	}
	_, _ = io.Copy(io.Discard, output)
	if firstError != "" {
		return firstError
	}
	return last
}
