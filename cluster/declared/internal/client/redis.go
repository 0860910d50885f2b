package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/stalemate-dev/stalemate/cluster"
)

// redisConnections keeps a go-redis client for each connection. A shared pool would
// go on refusing for a while after a node came back, and could not abandon one command.
type redisConnections struct {
	site *cluster.Site
	mu   sync.Mutex
	idle map[string][]*redis.Client
}

// go-redis logs each failed dial, which the history already has.
var silenceRedis = sync.OnceFunc(logging.Disable)

func (r *redisConnections) take(address string) *redis.Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	if idle := r.idle[address]; len(idle) > 0 {
		r.idle[address] = idle[:len(idle)-1]
		return idle[len(idle)-1]
	}
	silenceRedis()
	return redis.NewClient(&redis.Options{
		Dialer: r.site.Dial, Username: r.site.User, Password: cmp.Or(r.site.Password, r.site.Token),
		Addr: address, Protocol: 2, DisableIdentity: true, PoolSize: 1,
		MaxRetries: -1, DialerRetries: 1, ReadTimeout: -1, WriteTimeout: -1,
	})
}

func (r *redisConnections) giveBack(address string, c *redis.Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle == nil {
		r.idle = map[string][]*redis.Client{}
	}
	r.idle[address] = append(r.idle[address], c)
}

func (r *redisConnections) send(ctx context.Context, address string, words []string) (response, error) {
	args := make([]any, len(words))
	for i, word := range words {
		args[i] = word
	}
	c := r.take(address)
	stillOpen := context.AfterFunc(ctx, func() { c.Close() })
	value, err := c.Do(ctx, args...).Result()
	_, answered := errors.AsType[redis.Error](err)
	if stillOpen() && (err == nil || answered) {
		r.giveBack(address, c)
	} else {
		c.Close()
	}
	switch dial, ok := errors.AsType[*net.OpError](err); {
	case errors.Is(err, redis.Nil):
		return response{null: true}, nil
	case answered:
		return response{failed: true, text: err.Error()}, nil
	case ok && dial.Op == "dial":
		return response{}, unsentError{err}
	case err != nil:
		return response{}, err
	}
	if array, ok := value.([]any); ok {
		text, err := json.Marshal(array)
		return response{text: string(text)}, err
	}
	return response{text: fmt.Sprint(value)}, nil
}

func (r *redisConnections) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, idle := range r.idle {
		for _, c := range idle {
			c.Close()
		}
	}
	r.idle = nil
}
