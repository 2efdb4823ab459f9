// Package postgres gives apps PostgreSQL databases, on the operator's cluster or on one that the platform runs.
//
// No app holds a password or can reach the cluster. Its connections pass through Serve, which signs in for it,
// as its own role and to its own database whatever it asks for.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// maxConnections keeps one app from taking all of the cluster's.
const maxConnections = 50

// Options say where the cluster is.
type Options struct {
	Runner runner.Runner
	// URL is that of the operator's cluster, for a role that may create roles and databases.
	// If it is empty, the platform runs its own, from the first time it is needed.
	URL string
	// Programs is the folder of PostgreSQL's programs. By default they are looked for.
	Programs string
	// OperatorOnly forbids a cluster of the platform's own, since several servers would each run one on the same files.
	OperatorOnly bool
	// AsRoot says that the runner starts processes as root, which PostgreSQL refuses.
	AsRoot bool
}

// Cluster is where apps' PostgreSQL databases are.
type Cluster struct {
	options Options
	// operator is nil if the cluster is the platform's own.
	operator *pgconn.Config

	// ctx ends with Close.
	ctx    context.Context
	cancel context.CancelFunc

	mu  sync.Mutex
	own *ownCluster
	// dumpTool is set once it has been found.
	dumpTool runner.Tool
}

// Account is a database, and the role of the same name that owns it.
type Account struct {
	// Name has only lower-case letters, digits and underscores, and Password only letters and digits.
	Name, Password string
	// roleSuffix is set for a role other than the owner.
	roleSuffix string
}

// New starts nothing and connects to nothing.
func New(options Options) (*Cluster, error) {
	c := &Cluster{options: options}
	if options.URL != "" {
		var err error
		if c.operator, err = pgconn.ParseConfig(options.URL); err != nil {
			// The parser's error may quote the password.
			return nil, errors.New("the URL of the apps' PostgreSQL cluster is not of the form postgres://user:password@host/database")
		}
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// Close ends every connection, and stops the platform's own cluster.
func (c *Cluster) Close() {
	c.cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.own != nil {
		c.own.process.Stop(stopGrace)
	}
}

// Ready starts the cluster if need be. If the server lacks something, the error is an *api.Error that says what to install.
func (c *Cluster) Ready() error {
	_, err := c.admin()
	if err == nil {
		_, err = c.DumpTool()
	}
	return err
}

// DumpTool returns the installation whose pg_dump and pg_restore suit the cluster.
func (c *Cluster) DumpTool() (tool runner.Tool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.own != nil {
		return c.own.programs, nil
	}
	if c.dumpTool.Bin == "" {
		c.dumpTool, err = c.findPrograms("pg_dump", "")
	}
	return c.dumpTool, err
}

// admin returns how to connect as the administrator. The platform's own cluster is started, or started again if it has died.
func (c *Cluster) admin() (*pgconn.Config, error) {
	if c.operator != nil {
		return c.operator.Copy(), nil
	}
	if c.options.OperatorOnly {
		return nil, api.Errorf(api.CodeFeatureOff, "This platform runs on Kubernetes, and has been given no PostgreSQL for its apps.").
			Then(`Ask the server's administrator to set --app-postgres-url, or use "database": "sqlite" in app.config.json.`)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return nil, runner.ErrClosed
	}
	if c.own == nil || c.own.ended() {
		own, err := c.start()
		if err != nil {
			return nil, err
		}
		c.own = own
	}
	return c.own.config.Copy(), nil
}

// Create makes an account with an empty database that no other account can connect to.
func (c *Cluster) Create(ctx context.Context, account Account) error {
	name := pgx.Identifier{account.Name}.Sanitize()
	return c.administer(ctx,
		fmt.Sprintf("CREATE ROLE %s LOGIN CONNECTION LIMIT %d PASSWORD %s", name, maxConnections, literal(account.Password)),
		// An administrator who is no superuser must be a member of a role to give it a database, or to drop that.
		fmt.Sprintf("GRANT %s TO CURRENT_USER", name),
		fmt.Sprintf("CREATE DATABASE %[1]s OWNER %[1]s TEMPLATE template0 ENCODING 'UTF8'", name),
		fmt.Sprintf("REVOKE ALL ON DATABASE %s FROM PUBLIC", name),
	)
}

// Drop removes whatever there is of an account.
func (c *Cluster) Drop(ctx context.Context, account Account) error {
	name := pgx.Identifier{account.Name}.Sanitize()
	copier := pgx.Identifier{account.copier().role()}.Sanitize()
	return c.administer(ctx, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)", "DROP ROLE IF EXISTS "+copier+", "+name)
}

func (c *Cluster) connectAsAdmin(ctx context.Context) (*pgconn.PgConn, error) {
	config, err := c.admin()
	if err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	return conn, nil
}

func (c *Cluster) administer(ctx context.Context, statements ...string) error {
	conn, err := c.connectAsAdmin(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement).ReadAll(); err != nil {
			return fmt.Errorf("administer PostgreSQL: %w", err)
		}
	}
	return nil
}

// connect signs in to an account, with a session's settings.
func (c *Cluster) connect(ctx context.Context, account Account, settings map[string]string) (*pgconn.PgConn, error) {
	config, err := c.admin()
	if err != nil {
		return nil, err
	}
	config.User, config.Database, config.Password = account.role(), account.Name, account.Password
	config.RuntimeParams = maps.Clone(settings)
	config.MaxProtocolVersion = "3.0" // The app's driver carries on in whichever version is agreed here.
	conn, err := pgconn.ConnectConfig(ctx, config)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "28P01" {
		// Any role may change its own password.
		reset := fmt.Sprintf("ALTER ROLE %s PASSWORD %s", pgx.Identifier{account.role()}.Sanitize(), literal(account.Password))
		if c.administer(ctx, reset) == nil {
			return pgconn.ConnectConfig(ctx, config)
		}
	}
	return conn, err
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
