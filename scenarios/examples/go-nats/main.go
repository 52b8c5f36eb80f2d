// Grants points for each payment. With -check-then-insert it looks for an earlier grant instead of keeping an inbox,
// which holds up until two replicas have the same message.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var checkThenInsert = flag.Bool("check-then-insert", false, "skip a payment that has a grant already")

type payment struct {
	ID     string `json:"payment_id"`
	Points int    `json:"points"`
}

func isNew(ctx context.Context, tx pgx.Tx, p payment) (bool, error) {
	if *checkThenInsert {
		var granted bool
		err := tx.QueryRow(ctx, "select exists (select from grants where payment_id = $1)", p.ID).Scan(&granted)
		return !granted, err
	}
	tag, err := tx.Exec(ctx, "insert into inbox values ($1) on conflict do nothing", p.ID)
	return tag.RowsAffected() == 1, err
}

func grant(ctx context.Context, db *pgxpool.Pool, body []byte) error {
	var p payment
	if err := json.Unmarshal(body, &p); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if fresh, err := isNew(ctx, tx, p); err != nil || !fresh {
			return err
		}
		_, err := tx.Exec(ctx, "insert into grants values ($1, $2)", p.ID, p.Points)
		return err
	})
}

func main() {
	flag.Parse()
	ctx := context.Background()
	stopping, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	db := must(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
	defer db.Close()
	nc := must(nats.Connect(os.Getenv("NATS_URL")))
	defer nc.Close()
	js := must(jetstream.New(nc))
	consumer := must(js.Consumer(ctx, os.Getenv("NATS_STREAM"), os.Getenv("NATS_DURABLE")))

	consuming := must(consumer.Consume(func(msg jetstream.Msg) {
		if err := grant(ctx, db, msg.Data()); err != nil {
			log.Print(err)
			_ = msg.Nak()
			return
		}
		_ = msg.Ack()
	}))

	<-stopping.Done()
	consuming.Drain()
	<-consuming.Closed()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
