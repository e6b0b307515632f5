package notify

import "testing"

func TestWatchFailsIfOnlySomeTargetsCanBeRead(t *testing.T) {
	o := newTestOutbox(t)
	check(t, o.watch(t.Context()))
	o.exec("INSERT INTO notification_targets (name, kind, host, events) VALUES ('unreadable', 'slack', '', 'no JSON')")
	if o.watch(t.Context()) == nil {
		t.Error("the error of reading the targets is dropped")
	}
}
