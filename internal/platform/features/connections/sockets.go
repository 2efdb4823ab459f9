package connections

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// maxSockets is how many connections one process may have to an integration that is not HTTP. Further ones wait.
const maxSockets = 64

// serveSocket joins a client to an integration that is not HTTP, for as long as it stays granted, with the same address
// and credential. It closes the client.
func (g *gateway) serveSocket(ctx context.Context, client net.Conn, name string, kind api.IntegrationKind) {
	defer client.Close()
	var first atomic.Pointer[grant]
	ctx, stop, found, err := g.watch(ctx, name, func(found grant) error {
		if found.preset.kind != kind || kind == api.IntegrationHTTP {
			return invalid("The integration "+name+" is of another kind now.", "Deploy the app again.")
		}
		// A pool keeps its connections for ever, and with them the rights of the credential that opened them.
		first.CompareAndSwap(nil, &found)
		if was := first.Load(); was.Settings.V.Address != found.Settings.V.Address || !bytes.Equal(was.sealed, found.sealed) {
			return api.Errorf(api.CodeAppUnavailable, "The integration %s has a new address or credential.", name).Then("Connect again.")
		}
		return nil
	})
	defer stop()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	admitted := err == nil
	if admitted {
		err = g.spend(ctx, found.use, name, found.limits.DailyCalls, 1)
		admitted = err == nil
	}
	explain := func(err error) string {
		if admitted {
			g.meters.of(found.use).add(store.Use{Errors: 1})
		}
		failure := ops.Public(ctx, "reach an integration", err)
		g.note(ctx, integrationsTarget, name, failure)
		return failure.Message + " " + failure.Next
	}

	if kind == api.IntegrationPostgres {
		var config *pgconn.Config
		if err == nil {
			config, err = g.postgresConfig(found)
		}
		g.ServePostgres(ctx, client, config, func(failure error) string {
			if err != nil {
				return explain(err)
			}
			return explain(found.postgresFailure(failure))
		})
		return
	}
	if err != nil {
		explain(err)
		return
	}
	server, err := g.dialer(found.Settings.V.Private).DialContext(ctx, "tcp", found.Settings.V.Address)
	if err != nil {
		explain(found.unreachable(err, err.Error()))
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	go func() {
		if _, err := io.Copy(server, client); err != nil {
			server.Close()
		}
		server.(*net.TCPConn).CloseWrite()
	}()
	io.Copy(client, server)
}

// postgresConfig takes nothing from the server's own environment or home folder, where the operator's passwords and certificates are.
func (s *Service) postgresConfig(g grant) (*pgconn.Config, error) {
	secret, err := s.open(g)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(g.Settings.V.Address)
	if err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfig("host=integration sslmode=disable sslrootcert='' target_session_attrs=any connect_timeout=15")
	if err != nil {
		return nil, fmt.Errorf("configure PostgreSQL: %w", err)
	}
	port, _ := strconv.ParseUint(address.Port(), 10, 16) // It was checked when it was saved.
	config.Host, config.Port, config.Database = address.Hostname(), uint16(port), address.Path[1:]
	config.User, config.Password, _ = strings.Cut(secret.credential, ":")
	config.RuntimeParams, config.Fallbacks = map[string]string{}, nil
	config.DialFunc = s.dialer(g.Settings.V.Private).DialContext
	if mode := address.Query().Get("sslmode"); mode != "disable" {
		config.TLSConfig = &tls.Config{ServerName: config.Host, InsecureSkipVerify: mode == "require"}
	}
	return config, nil
}

func (g grant) postgresFailure(err error) *api.Error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return g.unreachable(err, refusal.Message)
	}
	failure := g.unreachable(err, err.Error())
	if strings.Contains(strings.ToLower(err.Error()), "tls") {
		failure.Then("If the database has no trusted certificate, a workspace admin can end its address in ?sslmode=require, or ?sslmode=disable if it has none.")
	}
	return failure
}

// listTables shows what the integration's role may see, and no row of it.
func (s *Service) listTables(ctx context.Context, call *ops.Call, in api.AppIntegration) (api.IntegrationTableList, error) {
	const mostColumns = 5000
	list := api.IntegrationTableList{Tables: []api.IntegrationTable{}}
	found, err := s.newGateway(store.EnvironmentKey{AppID: call.App.ID}).grant(ctx, strings.ToLower(in.Name))
	if err != nil {
		return list, err
	} else if found.preset.kind != api.IntegrationPostgres {
		return list, invalid("The integration "+found.Name+" is not a PostgreSQL database.", "`ghosty integrations list` shows the kind of each.")
	}
	config, err := s.postgresConfig(found)
	if err != nil {
		return list, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return list, found.postgresFailure(err)
	}
	defer conn.Close(ctx)
	result := conn.ExecParams(ctx, `
		SELECT format('%I.%I', table_schema, table_name), column_name, data_type FROM information_schema.columns
		WHERE table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, ordinal_position LIMIT `+strconv.Itoa(mostColumns+1), nil, nil, nil, nil).Read()
	if result.Err != nil {
		return list, found.postgresFailure(result.Err)
	}
	list.Truncated = len(result.Rows) > mostColumns
	for _, row := range result.Rows[:min(len(result.Rows), mostColumns)] {
		if last := len(list.Tables) - 1; last < 0 || list.Tables[last].Name != string(row[0]) {
			list.Tables = append(list.Tables, api.IntegrationTable{Name: string(row[0])})
		}
		table := &list.Tables[len(list.Tables)-1]
		table.Columns = append(table.Columns, api.Column{Name: string(row[1]), Type: string(row[2])})
	}
	return list, nil
}
