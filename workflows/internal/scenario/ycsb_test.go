package scenario

import (
	"strings"
	"testing"
)

func TestYCSBPropertiesBecomeAScenario(t *testing.T) {
	const counts = "# A comment.\r\nrecordcount=500\r\noperationcount = 4000\r\nredis.host: elsewhere\r\n"
	for properties, want := range map[string][]string{
		"": {"load keys=500 value-size=1000\n", "start register insert=false read-rate=950/s write-rate=50/s keys=500 value-size=1000 read-writers=true distribution=uniform\n", "sleep 4s"},
		"updateproportion=0\ninsertproportion=.05\nrequestdistribution=latest":           {"register insert=true read-rate=950/s write-rate=50/s", "distribution=latest"},
		"readproportion=0\nupdateproportion=0\ninsertproportion=1\nscanproportion=3":     {"short-scans length=1000 insert=true read-rate=750/s write-rate=250/s"},
		"readproportion=.5\nupdateproportion=0\nreadmodifywriteproportion=.5":            {"read-rate=500/s write-rate=0/s", "read-modify-write read-rate=0/s write-rate=500/s"},
		"target=100\nmaxexecutiontime=3\nthreadcount=4\nfieldlengthdistribution=uniform": {"read-rate=95/s", "value-size=10..1000", "workers=4", "sleep 3s"},
		"requestdistribution=hotspot": {`w:5: requestdistribution is "hotspot"; stalemate runs only uniform, zipfian, latest`},
		"target=fast":                 {`w:5: target is "fast"`},
		"recordcount=0":               {`w:5: recordcount is "0"`},
		"<html>":                      {"w:5: expected a YCSB property"},
	} {
		text, err := fromYCSB("w", counts+properties)
		if err != nil {
			text = err.Error()
		}
		for _, part := range want {
			if !strings.Contains(text, part) {
				t.Errorf("%q gives no %q:\n%s", properties, part, text)
			}
		}
	}
}

func FuzzYCSB(f *testing.F) {
	f.Add("recordcount=1\noperationcount=1e9\ntarget=1e-9\nscanproportion=2")
	f.Fuzz(func(t *testing.T, properties string) {
		if text, err := fromYCSB("w", properties); err == nil {
			if _, err := Parse(Source{Name: "w", Text: text}, nil); err != nil {
				t.Errorf("%v in\n%s", err, text)
			}
		}
	})
}
