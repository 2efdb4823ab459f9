package ops

// Amount returns how much of something a caller gets: what they asked for, or else the usual, and never more than the most.
func Amount(asked, usual, most int) int {
	if asked <= 0 {
		asked = usual
	}
	return min(asked, most)
}
