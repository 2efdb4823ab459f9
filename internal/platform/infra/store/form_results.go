package store

import "context"

// PutFormResult keeps a sealed page until a time, and forgets those that nobody came for.
func (s *Store) PutFormResult(ctx context.Context, id string, sealed []byte, expires Time) error {
	return s.Tx(ctx, func(q *Queries) error {
		if err := q.exec(ctx, `DELETE FROM form_results WHERE expires_at < $1`, Now()); err != nil {
			return err
		}
		return q.exec(ctx, `INSERT INTO form_results (id, sealed_page, expires_at) VALUES ($1, $2, $3)`, id, sealed, expires)
	})
}

// TakeFormResult returns a sealed page once.
func (q *Queries) TakeFormResult(ctx context.Context, id string) ([]byte, error) {
	return one[[]byte](ctx, q.write, `DELETE FROM form_results WHERE id = $1 AND expires_at >= $2 RETURNING sealed_page`, id, Now())
}
