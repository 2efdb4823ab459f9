package buildplan

import (
	"io/fs"

	"github.com/ghosty/ghosty/internal/problem"
)

// What planning may cost, in bytes read. Looking up a name and listing one are priced as if they were reads.
const (
	planningBudget = 256 << 20
	lookupCost     = 2 << 10
	listingCost    = 256
)

// budgeted is an app's files, which the server reads with no sandbox around it. A few links that lead back to their own
// folder can make a pattern match without end, so all reading stops once the budget is spent.
type budgeted struct {
	files fs.FS
	spent int64
}

var errOverBudget = &problem.Problem{
	Cause: "Working out how to build this app takes too many files.",
	Next:  "Narrow its workspace patterns and local dependencies, and remove any link that leads back to its own folder.",
}

func (b *budgeted) spend(cost int64) error {
	if b.spent += cost; b.spent > planningBudget {
		return errOverBudget
	}
	return nil
}

func (b *budgeted) Stat(name string) (fs.FileInfo, error) {
	if err := b.spend(lookupCost); err != nil {
		return nil, err
	}
	return fs.Stat(b.files, name)
}

func (b *budgeted) ReadDir(name string) ([]fs.DirEntry, error) {
	if err := b.spend(lookupCost); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(b.files, name)
	b.spent += listingCost * int64(len(entries))
	return entries, err
}

func (b *budgeted) Open(name string) (fs.File, error) {
	if err := b.reserve(name); err != nil {
		return nil, err
	}
	return b.files.Open(name)
}

// reserve pays for reading a file. It refuses any but a regular one: opening a pipe would wait for ever.
func (b *budgeted) reserve(name string) error {
	info, err := b.Stat(name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return b.spend(info.Size())
}
