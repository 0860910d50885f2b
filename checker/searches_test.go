package checker

import (
	"fmt"
	"strings"
	"testing"
)

func TestASearchIsJudgedFromItsOperations(t *testing.T) {
	for slow, want := range map[int]float64{1: 200, 2: 100} {
		var text strings.Builder
		for trial, rate := range []int{100, 200} {
			start := trial * 1e6
			fmt.Fprintf(&text, `{"node":"n","op":"workload","args":["get","search=1","trial","rate=%d","p99-limit=500"],"call":%d,"return":%d,"outcome":"ok"}`+"\n",
				rate, start, start+9e5)
			for i := range 100 {
				took := 500
				if trial == 1 && i < slow {
					took++
				}
				fmt.Fprintf(&text, `{"client":1,"node":"n","op":"get","key":"k","value":null,"call":%d,"return":%d,"outcome":"ok"}`+"\n", start+1000*i, start+1000*i+took)
			}
		}
		search := Check(t.Context(), mustRead(t, "{\"format\":2}\n"+text.String()), Options{}).Benchmark.Searches[0]
		if *search.Rate != want || search.AtLeast != (want == 200) {
			t.Errorf("with %d gets in 100 over the limit: got %v/s, at least: %v; want %v/s", slow, *search.Rate, search.AtLeast, want)
		}
	}
}
