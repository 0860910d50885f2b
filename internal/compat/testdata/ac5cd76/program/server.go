package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"sync"
)

// This file stands for the server under test. It lives in the same binary only
// so that the example needs nothing else.
func init() {
	if len(os.Args) == 4 && os.Args[1] == "serve" {
		log.Fatal(http.ListenAndServe(os.Args[2], &server{release: os.Args[3], data: map[string]string{}, cache: map[string]string{}}))
	}
}

// server is a key-value store with a read cache. Release 1.0.0 has a bug: a
// delete leaves the key in the cache.
type server struct {
	release string

	mu          sync.Mutex
	data, cache map[string]string
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := r.URL.Query().Get("key")
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.Method {
	case http.MethodPut:
		s.data[key] = string(body)
		delete(s.cache, key)
	case http.MethodDelete:
		delete(s.data, key)
		if s.release != "1.0.0" {
			delete(s.cache, key)
		}
	case http.MethodGet:
		if value, found := s.data[key]; found {
			s.cache[key] = value
		}
		value, found := s.cache[key]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		io.WriteString(w, value)
	}
}
