package store

import "context"

// Channel is a way for news to leave the server: the mail server, or one workspace's webhook.
type Channel struct {
	Name string `db:"name"`
	// Sealed holds its settings, encrypted.
	Sealed []byte `db:"sealed_settings"`
	// Problem is why its latest delivery failed.
	Problem string `db:"problem"`
}

// Channel returns ErrNotFound for one that is not set up.
func (q *Queries) Channel(ctx context.Context, name string) (Channel, error) {
	return one[Channel](ctx, q.read, `SELECT * FROM notification_channels WHERE name = $1`, name)
}

func (q *Queries) SaveChannel(ctx context.Context, name string, sealed []byte) error {
	return q.exec(ctx, `
		INSERT INTO notification_channels (name, sealed_settings, problem) VALUES ($1, $2, '')
		ON CONFLICT (name) DO UPDATE SET sealed_settings = excluded.sealed_settings, problem = ''`, name, sealed)
}

func (q *Queries) SetChannelProblem(ctx context.Context, name, problem string) error {
	return q.exec(ctx, `UPDATE notification_channels SET problem = $2 WHERE name = $1`, name, problem)
}

func (q *Queries) DeleteChannel(ctx context.Context, name string) error {
	return q.exec(ctx, `DELETE FROM notification_channels WHERE name = $1`, name)
}

// Delivery is news on its way to one address.
type Delivery struct {
	Notification
	// Email is empty for the workspace's webhook.
	Email    string `db:"email"`
	Attempts int    `db:"attempts"`
}

// QueueDelivery does nothing if the channel is not set up.
func (q *Queries) QueueDelivery(ctx context.Context, channel, notificationID, email string) error {
	return q.exec(ctx, `
		INSERT INTO notification_outbox (notification_id, email, attempts, due_at) SELECT $2, $3, 0, 0 FROM notification_channels WHERE name = $1`, channel, notificationID, email)
}

func (q *Queries) DueDeliveries(ctx context.Context, now Time) ([]Delivery, error) {
	return all[Delivery](ctx, q.read, `
		SELECT n.*, o.email, o.attempts FROM notification_outbox o JOIN notifications n ON n.id = o.notification_id
		WHERE o.due_at <= $1 ORDER BY n.created_at`, now)
}

// ClaimDelivery counts an attempt, and sets the time of the next. It returns ErrNotFound if another server was first.
func (q *Queries) ClaimDelivery(ctx context.Context, d Delivery, retryAt Time) error {
	return q.execOne(ctx, `
		UPDATE notification_outbox SET attempts = attempts + 1, due_at = $4 WHERE notification_id = $1 AND email = $2 AND attempts = $3`, d.ID, d.Email, d.Attempts, retryAt)
}

func (q *Queries) EndDelivery(ctx context.Context, d Delivery) error {
	return q.exec(ctx, `DELETE FROM notification_outbox WHERE notification_id = $1 AND email = $2`, d.ID, d.Email)
}
