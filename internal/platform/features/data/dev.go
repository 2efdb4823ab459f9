package data

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/data/postgres"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/wsconn"
)

func devPlace(appID string, person store.Person) store.DataPlace {
	place := placeOf(appID, "")
	place.PersonID = person.ID
	return place
}

func (s *Service) openDevDatabase(ctx context.Context, call *ops.Call, in api.OpenDevDatabaseInput) (api.DevDatabase, error) {
	place := devPlace(call.App.ID, call.Person)
	if !in.Reset {
		database, err := s.lockAndEnsure(ctx, place, store.KindPostgres)
		return describeDev(database), err
	}
	ctx, unlock, err := s.lock(ctx, place)
	if err != nil {
		return api.DevDatabase{}, err
	}
	defer unlock()
	database, err := s.replace(ctx, place, store.KindPostgres, nil)
	if err != nil {
		return api.DevDatabase{}, err
	}
	return describeDev(database), s.cleanUp(ctx, place)
}

func (s *Service) getDevDatabase(ctx context.Context, call *ops.Call, _ api.AppRef) (api.DevDatabase, error) {
	database, err := s.DB.CurrentDataset(ctx, devPlace(call.App.ID, call.Person), store.KindPostgres)
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNoDatabase, "You have no dev database for %s yet.", call.App.Name).Then("Run `ghosty dev` in its folder.")
	}
	return describeDev(database), err
}

func describeDev(database store.Dataset) api.DevDatabase {
	return api.DevDatabase{AppID: database.AppID, CreatedAt: database.ChangedAt.Time()}
}

// DevTunnel serves api.DevDatabasePath. A connection lasts only as long as its caller may call GetDevDatabase.
func (s *Service) DevTunnel(registry *ops.Registry, tokens ops.Authenticator, disk *diskspace.Watcher) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		app := api.AppRef{AppID: r.URL.Query().Get("app_id")}
		admit := func(ctx context.Context) (ops.Caller, error) {
			caller, err := tokens.Authenticate(ctx, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
			if err == nil {
				_, err = ops.Invoke(ctx, registry, caller, api.GetDevDatabase, app)
			}
			return caller, err
		}
		ctx, stop := registry.Watch(r.Context(), func(ctx context.Context) error {
			_, err := admit(ctx)
			return err
		})
		defer stop()

		var account postgres.Account
		caller, err := admit(ctx)
		if err == nil {
			account, err = s.devAccount(ctx, devPlace(app.AppID, caller.Person))
		}
		session := context.Background()
		if stored := s.Cluster.OnDisk(account); err == nil && stored != nil {
			if session, err = disk.WatchSession(ctx, app.AppID, stored.Name); err != nil {
				err = devDatabaseClosed(err)
			}
		}
		if failure := ops.Public(ctx, "dev database", err); failure != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(failure.Code.Status())
			json.NewEncoder(w).Encode(failure)
			return
		}
		if client, err := wsconn.Accept(w, r); err == nil {
			defer context.AfterFunc(session, func() {
				if ctx.Err() == nil {
					why := devDatabaseClosed(context.Cause(session))
					message, _ := (&pgproto3.ErrorResponse{Severity: "FATAL", Code: "53100", Message: why.Message, Hint: why.Next}).Encode(nil)
					client.Write(message)
					stop()
				}
			})()
			s.Cluster.Serve(ctx, client, account)
		}
	})
}

func devDatabaseClosed(why error) *api.Error {
	return api.Errorf(api.CodeAllowanceUsed, "Your dev database is closed, because %v.", why).Then("Start with an empty one: `ghosty migrate reset`.")
}

func (s *Service) devAccount(ctx context.Context, place store.DataPlace) (postgres.Account, error) {
	database, err := s.DB.CurrentDataset(ctx, place, store.KindPostgres)
	if err != nil {
		return postgres.Account{}, err
	}
	return s.account(database)
}
