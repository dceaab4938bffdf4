// Verifies checkpoints and proofs with Go's own libraries, from a JSON object on stdin, and prints each tree's size.
package main

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type input struct {
	Keys   [][]byte
	Leaves [][]byte
	Notes  []string
	Proofs []struct {
		Old, Size int64
		Hashes    tlog.TreeProof
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var given input
	must(0, json.NewDecoder(os.Stdin).Decode(&given))

	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return
	})
	for number, leaf := range given.Leaves {
		stored = append(stored, must(tlog.StoredHashes(int64(number), leaf, reader))...)
	}

	for _, text := range given.Notes {
		origin, _, _ := strings.Cut(text, "\n")
		var verifiers []note.Verifier
		for _, key := range given.Keys {
			verifiers = append(verifiers, must(note.NewVerifier(must(note.NewEd25519VerifierKey(origin, ed25519.PublicKey(key))))))
		}
		lines := strings.Split(must(note.Open([]byte(text), note.VerifierList(verifiers...))).Text, "\n")
		size := must(strconv.ParseInt(lines[1], 10, 64))
		if len(lines) != 4 || must(tlog.ParseHash(lines[2])) != must(tlog.TreeHash(size, reader)) {
			log.Fatalf("The checkpoint of %d has the wrong root.", size)
		}
		fmt.Println(size)
	}
	for _, proof := range given.Proofs {
		root, oldRoot := must(tlog.TreeHash(proof.Size, reader)), must(tlog.TreeHash(proof.Old, reader))
		must(0, tlog.CheckTree(proof.Hashes, proof.Size, root, proof.Old, oldRoot))
	}
}
