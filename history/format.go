package history

// format2 is the format of a history that a reader of format 1 would misjudge.
const format2 = 2

// needsFormat2 reports whether a reader of format 1 would misjudge the line.
func (op *Op) needsFormat2() bool {
	return op.Kind == Suspended || op.Kind == Void || op.Kind == LoadKeys || op.Kind == Workload || op.Kind == LeaderChange ||
		op.Lower != "" || op.Upper != "" || op.Limit != 0 || op.AsOf != 0 ||
		len(op.Own) > 0 || op.Extends || op.Order != "" && !op.keepsOrder()
}

// keepsOrder reports whether a scan lists only keys under its prefix, each once and in its order.
func (op *Op) keepsOrder() bool {
	within, seen := Coverage{Prefix: op.Prefix}, map[string]bool{}
	for i, item := range op.Items {
		if !within.Has(item.Key) || seen[item.Key] || i > 0 && !op.Order.Allows(op.Items[i-1].Key, item.Key) {
			return false
		}
		if op.Order == AnyOrder {
			seen[item.Key] = true
		}
	}
	return true
}

// knowsFormat2 reports whether the fields of format 2 have their meaning here. Another
// program's history of format 1 may use the same names for fields of its own.
func (d *decoder) knowsFormat2() bool { return d.recorded || d.h.Header.Format == format2 }
