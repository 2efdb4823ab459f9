package console

import (
	"github.com/ghosty/ghosty/api"
)

func showRoutines(v *visit) error {
	list, err := ask(v, api.ListRoutines, api.ListRoutinesInput{AppRef: v.appRef(), Runs: 10})
	if err != nil {
		return err
	}
	return v.render(routinesPage(v, list.Routines))
}

func runRoutine(v *visit) error {
	return act(v, api.RunRoutine, api.RunRoutineInput{AppRef: v.appRef(), Name: v.field("name"), WaitSeconds: 1}, "The routine was started.")
}
