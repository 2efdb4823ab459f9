package store

import "context"

// Person is someone with an account on this server.
type Person struct {
	ID string `db:"id"`
	// Email is in lower case.
	Email         string `db:"email"`
	Name          string `db:"name"`
	ServerAdmin   bool   `db:"server_admin"`
	CreatedAt     Time   `db:"created_at"`
	DeactivatedAt Time   `db:"deactivated_at"`
}

func (q *Queries) CreatePerson(ctx context.Context, person Person) error {
	return q.execRow(ctx, `
		INSERT INTO people (id, email, name, server_admin, created_at, deactivated_at)
		VALUES (:id, :email, :name, :server_admin, :created_at, :deactivated_at)`, person)
}

func (q *Queries) Person(ctx context.Context, id string) (Person, error) {
	return one[Person](ctx, q.read, `SELECT * FROM people WHERE id = $1`, id)
}

// PersonByEmail takes the address in lower case.
func (q *Queries) PersonByEmail(ctx context.Context, email string) (Person, error) {
	return one[Person](ctx, q.read, `SELECT * FROM people WHERE email = $1`, email)
}
