package promise

import "testing"

func TestOnlyAFullDiskMustBeGotOver(t *testing.T) {
	full, broken := Fault{Node: "primary", FailsCalls: true, FullDisk: true}, Fault{Node: "primary", FailsCalls: true}
	for name, c := range map[string]struct {
		config Config
		faults []Fault
		want   Excuse
	}{
		"a full disk":                   {Config{}, []Fault{full, full}, ""},
		"another error too":             {Config{}, []Fault{broken, full}, InjectedError},
		"options that make that fatal":  {Config{StopsAtFullDisk: true}, []Fault{full}, InjectedError},
		"options that pass over errors": {Config{IgnoresErrors: true}, []Fault{full}, InjectedError},
	} {
		m := newMachine(c.config)
		for _, f := range c.faults {
			m.FaultBegan(10, f)
		}
		if m.MustRecover(15) {
			t.Errorf("%s: recovery is owed while the fault is in force", name)
		}
		for _, f := range c.faults {
			m.FaultEnded(20, f)
		}
		if got := m.Failed(Failure{Node: "primary", Call: 30, Task: Recovering}); got != c.want {
			t.Errorf("%s: the excuse is %q, want %q", name, got, c.want)
		}
	}
}

func TestAnErrorExcusesNothingOnceThePrimaryIsSound(t *testing.T) {
	m, fault := newMachine(Config{}), Fault{Node: "primary", FailsCalls: true}
	expect := func(when string, call int64, want Excuse) {
		t.Helper()
		if got := m.Failed(Failure{Node: "primary", Call: call}); got != want {
			t.Errorf("%s: the excuse is %q, want %q", when, got, want)
		}
	}
	m.FaultBegan(10, fault)
	m.FoundSound(15)
	m.FaultEnded(20, fault)
	expect("found sound before the fault ended", 25, InjectedError)
	m.FoundSound(30)
	expect("found sound after it", 35, "")
	expect("called while it lasted", 18, InjectedError)
}

func TestACallHangsOnlyIfItOutlastsEveryFault(t *testing.T) {
	m, hold := newMachine(Config{}), Fault{Node: "primary"}
	m.FaultBegan(10, hold)
	m.FaultBegan(10, hold)
	m.FaultEnded(20, hold)
	if m.Hung(100, 5) {
		t.Error("it hung while one fault was still in force")
	}
	m.FaultEnded(110, hold)
	if m.Hung(200, 5) || !m.Hung(300, 5) {
		t.Error("want a hang only once half of the wait has had no fault")
	}
}

func TestADatabaseWithADamagedFileNeedNotRecover(t *testing.T) {
	m := newMachine(Config{})
	if !m.MustRecover(5) {
		t.Error("a sound database need not take writes")
	}
	m.everDamaged = true
	if m.MustRecover(5) {
		t.Error("a damaged database must take writes")
	}
}
