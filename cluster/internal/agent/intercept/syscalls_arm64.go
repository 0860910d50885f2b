package intercept

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// withLegacyCalls adds nothing: arm64 has only the *at forms.
func withLegacyCalls(calls map[int32]*sysCall) map[int32]*sysCall { return calls }
