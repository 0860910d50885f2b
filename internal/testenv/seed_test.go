package testenv

import "testing"

func TestTheSeedIsFixedByDayAndFreshAtNight(t *testing.T) {
	choose := func(night, given string) (uint64, error) {
		t.Setenv(nightlyVariable, night)
		t.Setenv(seedVariable, given)
		return chooseSeed()
	}
	if seed, _ := choose("", ""); seed != 1 {
		t.Errorf("by day the seed is %d", seed)
	}
	first, _ := choose("1", "")
	if second, _ := choose("1", ""); first == second {
		t.Errorf("two nights have the seed %d", first)
	}
	if seed, _ := choose("1", "77"); seed != 77 {
		t.Errorf("the seed 77 became %d", seed)
	}
	for _, bad := range []string{"0", "-1", "x"} {
		if _, err := choose("", bad); err == nil {
			t.Errorf("the seed %q was accepted", bad)
		}
	}
}
