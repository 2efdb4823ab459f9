package spreadsheet

import "testing"

func TestNoCellBecomesAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"=A1": "'=A1", "+1": "'+1", "-1": "'-1", "@SUM(1)": "'@SUM(1)", "\t=1": "\t'=1", "  =1": "  '=1", "＝1": "'＝1",
		"x;=1": "x;'=1", `x;"=1`: `x;"'=1`, "x\n@y": "x\n'@y",
		"owner@example.com": "owner@example.com", "a-b = c": "a-b = c", "": "",
	} {
		if got := asText(cell); got != want {
			t.Errorf("%q became %q, want %q", cell, got, want)
		}
	}
}
