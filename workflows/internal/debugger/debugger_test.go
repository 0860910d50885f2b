package debugger

import "testing"

func TestCrashSiteIsOfTheThreadThatCrashed(t *testing.T) {
	const threads = `
Thread 2 (Thread 0x7f01 (LWP 12) "flush"):
#0  __pthread_kill_implementation (threadid=..., signo=...) at ./nptl/pthread_kill.c:44
#1  abort () from /lib/libc.so.6
#2  ?? () from /lib/libdb.so
#3  db::(anonymous namespace)::Builder::Add(db::Slice const&) () from /lib/libdb.so
#4  db::Status db::Build<db::Table>(int) () from /lib/libdb.so
#5  db::FlushJob::Run() () from /lib/libdb.so

Thread 1 (Thread 0x7f00 (LWP 11) "main"):
#0  db::Wait() () from /lib/libdb.so
`
	for signal, want := range map[string]string{
		`Thread 2 "flush" received signal SIGABRT, Aborted.`: "db::(anonymous namespace)::Builder::Add, called by db::Build",
		`Program received signal SIGSEGV.`:                   "db::Wait",
		``:                                                   "",
	} {
		if got := CrashSite(summarize(signal + "\n" + threads)); got != want {
			t.Errorf("%s: got %q, want %q", signal, got, want)
		}
	}
}
