package store

import (
	"context"
	"sync"

	"github.com/jmoiron/sqlx"
)

// prepared keeps each query parsed, which is most of what SQLite spends on a small one.
// Values are always arguments, so there are only as many texts as this package writes.
type prepared struct {
	*sqlx.DB
	statements sync.Map
}

func (p *prepared) statement(ctx context.Context, query string) (*sqlx.Stmt, error) {
	if known, ok := p.statements.Load(query); ok {
		return known.(*sqlx.Stmt), nil
	}
	statement, err := p.PreparexContext(ctx, query)
	if err != nil {
		return nil, err
	}
	known, raced := p.statements.LoadOrStore(query, statement)
	if raced {
		statement.Close()
	}
	return known.(*sqlx.Stmt), nil
}

func (p *prepared) QueryxContext(ctx context.Context, query string, args ...any) (*sqlx.Rows, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryxContext(ctx, args...)
}

func (p *prepared) QueryRowxContext(ctx context.Context, query string, args ...any) *sqlx.Row {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return p.DB.QueryRowxContext(ctx, query, args...) // Only sqlx can put the error in a row.
	}
	return statement.QueryRowxContext(ctx, args...)
}
