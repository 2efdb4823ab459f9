package tick

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestJobsThatStartApartWakeTogetherAndNeverLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		due := time.Now().Add(2 * time.Second)
		time.Sleep(100 * time.Millisecond)
		first := After(2 * time.Second)
		time.Sleep(1500 * time.Millisecond)
		second := After(time.Second)
		if a, b := <-first, <-second; !a.Equal(due) || !b.Equal(due) {
			t.Errorf("they woke at %v and %v, want %v", a, b, due)
		}
	})
}
