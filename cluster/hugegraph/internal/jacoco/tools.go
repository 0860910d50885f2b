package jacoco

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/classfile"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

const (
	release  = "0.8.13"
	agentJar = "org.jacoco.agent-" + release + "-runtime.jar"
	toolJar  = "org.jacoco.cli-" + release + "-nodeps.jar"
)

// fetchTools returns the folder of JaCoCo's two jars.
func fetchTools(ctx context.Context, progress cluster.Progress) (string, error) {
	return fetch.Ensure(ctx, "jacoco/"+release, progress, func(dir string) (err error) {
		for _, artifact := range []string{"agent:" + release + ":jar:runtime", "cli:" + release + ":jar:nodeps"} {
			if err == nil {
				err = fetch.Maven(ctx, "JaCoCo "+release, dir, progress, "dependency:copy", "-Dartifact=org.jacoco:org.jacoco."+artifact, "-DoutputDirectory=.")
			}
		}
		return err
	})
}

// method is a method of a class whose name has slashes.
type method struct {
	class string
	classfile.Method
}

// lines counts those of a method's source, and those of them that ran. A method with no line numbers has one.
type lines struct{ all, ran int }

// report is as much of JaCoCo's XML as is needed.
type report struct {
	Classes []struct {
		Name    string `xml:"name,attr"`
		Methods []struct {
			Name       string `xml:"name,attr"`
			Descriptor string `xml:"desc,attr"`
			Counters   []struct {
				Type    string `xml:"type,attr"`
				Missed  int    `xml:"missed,attr"`
				Covered int    `xml:"covered,attr"`
			} `xml:"counter"`
		} `xml:"method"`
	} `xml:"package>class"`
}

// analyze has JaCoCo say what some recordings show of the classes in a jar. It leaves out the methods that a compiler made up.
func (m *Meter) analyze(classes string, recordings ...string) (map[method]lines, error) {
	out, err := os.CreateTemp(m.dir, "report-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(out.Name())
	args := append([]string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", filepath.Join(m.tools, toolJar), "report"}, recordings...)
	cmd := child.Command(context.Background(), m.java, append(args, "--quiet", "--classfiles", classes, "--xml", out.Name())...)
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := child.Run(cmd); err != nil {
		return nil, errors.Join(fmt.Errorf("JaCoCo: %w: %.300s", err, bytes.TrimSpace(output.Bytes())), out.Close())
	}
	var r report
	if err := errors.Join(xml.NewDecoder(out).Decode(&r), out.Close()); err != nil {
		return nil, fmt.Errorf("JaCoCo's report: %w", err)
	}
	all := map[method]lines{}
	for _, class := range r.Classes {
		for _, own := range class.Methods {
			id := method{class.Name, classfile.Method{Name: own.Name, Descriptor: own.Descriptor}}
			for _, c := range own.Counters {
				if c.Type == "LINE" || c.Type == "METHOD" && all[id].all == 0 {
					all[id] = lines{c.Missed + c.Covered, c.Covered}
				}
			}
		}
	}
	return all, nil
}

var (
	parameterForm = regexp.MustCompile(`(\[*)(?:L(?:[^;]*/)?([^;/]*);|(.))`)
	primitives    = map[string]string{"B": "byte", "C": "char", "D": "double", "F": "float", "I": "int", "J": "long", "S": "short", "Z": "boolean"}
)

func dotted(class string) string { return strings.ReplaceAll(class, "/", ".") }

// String is such as "BusinessHandlerImpl.put(int, String, byte[])". The package would take up most of a line.
func (m method) String() string {
	parameters, _, _ := strings.Cut(strings.TrimPrefix(m.Descriptor, "("), ")")
	var types []string
	for _, p := range parameterForm.FindAllStringSubmatch(parameters, -1) {
		types = append(types, p[2]+primitives[p[3]]+strings.Repeat("[]", len(p[1])))
	}
	return fmt.Sprintf("%s.%s(%s)", m.class[strings.LastIndexByte(m.class, '/')+1:], m.Name, strings.Join(types, ", "))
}
