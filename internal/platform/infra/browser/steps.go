package browser

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/api"
)

// takeSteps stops at the first step that a person could not take, and says why.
func (t *tab) takeSteps(ctx context.Context) (failed string, err error) {
	for i, step := range t.Steps {
		var target gjson.Result
		ready, err := until(ctx, stepTime, func() (_ bool, err error) {
			target, err = t.run(ctx, "prepare", step)
			return !target.Get("obstacle").Exists(), err
		})
		if err != nil {
			return "", err
		} else if !ready {
			return fmt.Sprintf("Step %d: %s", i+1, target.Get("obstacle")), nil
		}
		if err := t.act(ctx, step, target); err != nil {
			return "", err
		}
		if err := t.settle(ctx); err != nil {
			return "", err
		}
	}
	return "", nil
}

// act uses the mouse and the keyboard, so that the page gets the events that a person would cause.
func (t *tab) act(ctx context.Context, step api.PageStep, target gjson.Result) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, frozenTime, errFrozen)
	defer cancel()
	if target.Get("type").Bool() {
		_, err = t.call(ctx, "Input.insertText", params{"text": step.With})
	}
	for _, kind := range []string{"mouseMoved", "mousePressed", "mouseReleased"} {
		if step.Click != "" && err == nil {
			_, err = t.call(ctx, "Input.dispatchMouseEvent", params{
				"type": kind, "x": target.Get("x").Float(), "y": target.Get("y").Float(), "button": "left", "clickCount": 1,
			})
		}
	}
	return err
}
