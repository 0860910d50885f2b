package workloads

import "testing"

// A workload that AllParams missed would panic when a step gave it one of its own parameters.
func TestAllParamsCoversEveryWorkload(t *testing.T) {
	for i, offers := range table {
		if len(offers(everyVerb())) == 0 {
			t.Errorf("entry %d of the table offers nothing for everyVerb; add the verb that it needs there", i)
		}
	}
}
