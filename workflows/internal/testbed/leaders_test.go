package testbed

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// An event is "MILLISECONDS NODE WHAT": the node is asked, stays silent, or answers
// with the groups that it leads.
func TestAnswersBecomeChangesOfLeader(t *testing.T) {
	for _, c := range []struct{ name, events, want string }{
		{"steady", "0 a g; 0 b; 200 a g", "g a 0"},
		{"death", "0 a g; 200 a; 400 b; 900 b g", "g a 0, g none 200, g b 900"},
		{"silence counts from the question", "0 a g; 200 a asked; 1200 a silent; 1500 b g", "g a 0, g none 200, g b 1500"},
		{"election within the time-out", "0 a g; 200 a asked; 700 b g; 1200 a silent", "g a 0, g none 200, g b 700"},
		{"handover", "0 a g; 200 a asked; 201 b g; 202 a", "g a 0, g b 201"},
		{"a woken leader deposes nobody", "0 a g; 200 a asked; 1200 a silent; 1500 b g; 9000 a g", "g a 0, g none 200, g b 1500"},
		{"a woken leader with no successor", "0 a g; 200 a asked; 1200 a silent; 9000 a g", "g a 0, g none 200, g a 9000"},
		{"two claims", "0 a g; 200 b g; 400 a g; 400 b g; 600 a", "g a 0, g b 200"},
		{"one of two groups", "0 a g h; 200 a h", "g a 0, h a 0, g none 200, g none 10000"},
	} {
		var got []string
		log := newLeaderLog(func(group, leader string, at int64) {
			got = append(got, fmt.Sprint(group, " ", cmp.Or(leader, "none"), " ", time.Duration(at).Milliseconds()))
		})
		for event := range strings.SplitSeq(c.events, ";") {
			words := strings.Fields(event)
			ms, _ := strconv.Atoi(words[0])
			switch node, at := words[1], int64(ms)*int64(time.Millisecond); words[len(words)-1] {
			case "asked":
				log.asking(node, at)
			case "silent":
				log.silent(node)
			default:
				log.answered(node, words[2:], at)
			}
		}
		log.close(int64(10 * time.Second))
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %s, want %s", c.name, strings.Join(got, ", "), c.want)
		}
	}
}

func TestFollowersAreAskedOftenOnlyInAnElection(t *testing.T) {
	log := newLeaderLog(func(string, string, int64) {})
	log.answered("a", []string{"g"}, 0)
	log.answered("b", nil, 0)
	soon := int64(leaderInterval)
	if !log.due("a", soon) || log.due("b", soon) || !log.due("b", int64(followerInterval)) {
		t.Error("with a leader, only the leader is due at once")
	}
	log.answered("a", nil, soon)
	if !log.due("b", soon) {
		t.Error("without a leader, every node is due")
	}
}
