package ui

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Chart is one measure over time, in slots of equal length.
type Chart struct {
	Title string
	// Figure sums the chart up, and Caption says how.
	Figure, Caption string
	Tone            Tone
	// Bars is for counts. Other measures are a line, broken where a slot is zero.
	Bars   bool
	Start  time.Time
	Slot   time.Duration
	Values []float64
	Format func(float64) string
	Marks  []Mark
}

// Mark is something that happened at one moment.
type Mark struct {
	At    time.Time
	Label string
}

// A chart is drawn in a box one unit wide for each slot, and plotHeight high.
const plotHeight = 100

// headroom keeps the highest value off the top edge.
const headroom = 1.05

func (c Chart) end() time.Time { return c.at(len(c.Values)) }

func (c Chart) at(slot int) time.Time { return c.Start.Add(time.Duration(slot) * c.Slot) }

func (c Chart) viewBox() string { return fmt.Sprintf("0 0 %d %d", len(c.Values), plotHeight) }

// top is a round number that no value is above.
func (c Chart) top() float64 {
	highest := 1.0
	for _, value := range c.Values {
		highest = max(highest, value*headroom)
	}
	power := math.Pow(10, math.Floor(math.Log10(highest)))
	for _, step := range []float64{1, 2, 3, 4, 6, 8} {
		if step*power >= highest {
			return step * power
		}
	}
	return 10 * power
}

// paths returns the shape to fill, and for a line the stroke along its top.
func (c Chart) paths() (area, line string) {
	var filled, stroked strings.Builder
	top := c.top()
	for i, value := range c.Values {
		if value == 0 {
			continue
		}
		x, y := float64(i), min(plotHeight*(1-value/top), plotHeight-1.5)
		if c.Bars {
			fmt.Fprintf(&filled, "M%g %dV%.1fh.7V%dz", x+0.15, plotHeight, y, plotHeight)
			continue
		}
		if i == 0 || c.Values[i-1] == 0 {
			fmt.Fprintf(&filled, "M%g %dV%.1f", x, plotHeight, y)
			fmt.Fprintf(&stroked, "M%g %.1f", x, y)
		}
		segment := fmt.Sprintf("L%g %.1f", x+0.5, y)
		filled.WriteString(segment)
		stroked.WriteString(segment)
		if i == len(c.Values)-1 || c.Values[i+1] == 0 {
			fmt.Fprintf(&filled, "h.5V%dz", plotHeight)
			stroked.WriteString("h.5")
		}
	}
	return filled.String(), stroked.String()
}

func (c Chart) markPath() string {
	var path strings.Builder
	for _, mark := range c.Marks {
		if mark.At.After(c.Start) && mark.At.Before(c.end()) {
			fmt.Fprintf(&path, "M%.2f 0V%d", float64(mark.At.Sub(c.Start))/float64(c.Slot), plotHeight)
		}
	}
	return path.String()
}

// tip is what pointing at a slot tells.
func (c Chart) tip(slot int) string {
	tip := c.Format(c.Values[slot]) + ", " + relative(c.at(slot), c.at(len(c.Values)-1))
	for _, mark := range c.Marks {
		if !mark.At.Before(c.at(slot)) && mark.At.Before(c.at(slot+1)) {
			tip += "\n" + mark.Label
		}
	}
	return tip
}
