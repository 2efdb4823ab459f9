package runner

import "context"

type wrapperKey struct{}

// WithWrapper returns a context under which Run starts processes through wrap, so that a caller further up can watch them.
func WithWrapper(ctx context.Context, wrap func(Runner) Runner) context.Context {
	return context.WithValue(ctx, wrapperKey{}, wrap)
}

func wrapped(ctx context.Context, r Runner) Runner {
	if wrap, ok := ctx.Value(wrapperKey{}).(func(Runner) Runner); ok {
		return wrap(r)
	}
	return r
}
