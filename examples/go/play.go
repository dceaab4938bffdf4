// Play one bank through to its handover on a sandbox, with a client from OpenAPI Generator.
//
//	openapi-generator-cli generate -g go -i ../../openapi/openapi.json -o generated \
//	    --additional-properties withGoMod=false --global-property apis,models,supportingFiles,apiTests=false
//	go mod init play && go mod tidy && go run . http://127.0.0.1:8000
package main

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"log"
	"net/http"
	"os"

	bank "play/generated"
)

func fresh() string {
	bytes := make([]byte, 16)
	if _, err := rand.Read(bytes); err != nil {
		log.Fatal(err)
	}
	return hex.EncodeToString(bytes)
}

func accepted[T any](answer *T, _ *http.Response, err error) *T {
	if err != nil {
		log.Fatalf("Not accepted: %v", err)
	}
	return answer
}

func main() {
	configuration := bank.NewConfiguration()
	configuration.Servers = bank.ServerConfigurations{{URL: os.Args[1]}}
	api := bank.NewAPIClient(configuration)
	play, ctx := api.PlayAPI, context.WithValue(context.Background(), bank.ContextAccessToken, "pb_sandbox")

	create := bank.NewCreateTable(*bank.NewRequestedRules(100))
	id := accepted(play.CreateTable(ctx).CreateTable(*create).IdempotencyKey(fresh()).Execute()).Table.Id
	for _, player := range []string{"ada", "bo"} {
		accepted(play.Join(ctx, id).Join(*bank.NewJoin(player, 500)).IdempotencyKey(fresh()).Execute())
	}
	answer := accepted(play.OpenBank(ctx, id).OpenBank(*bank.NewOpenBank("ada")).IdempotencyKey(fresh()).Execute())

	// The banker wins the first round. In the second, bo bets half the bank and wins all of it.
	for _, winner := range []string{"banker", "punters"} {
		table := accepted(play.StartRound(ctx, id).StartRound(*bank.NewStartRound("ada")).IdempotencyKey(fresh()).Execute()).Table
		bet := bank.NewPlaceBet("bo", table.Round, table.Bank/2)
		accepted(play.PlaceBet(ctx, id).PlaceBet(*bet).IdempotencyKey(fresh()).Execute())
		accepted(api.SandboxAPI.ChooseNextDeal(ctx, id).NextDeal(*bank.NewNextDeal(winner)).Execute())
		cut := bank.NewCut("bo", table.Round, 17)
		cut.SetEntropy(fresh())
		answer = accepted(play.Cut(ctx, id).Cut(*cut).IdempotencyKey(fresh()).Execute())
		for _, record := range answer.Events {
			if settled := record.Event.RoundSettled; settled != nil {
				fmt.Printf("Round %d: bo bet %d, and the %s won.\n", settled.Round, bet.Amount, settled.Winner)
			}
			if handover := record.Event.BankHandedOver; handover != nil {
				fmt.Printf("Handover (%s): the banker takes %d.\n", handover.Reason, handover.PaidOut)
			}
		}
	}
}
