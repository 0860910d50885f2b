package client

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// writeAll makes the writes of one request on a key.
func (c *Client) writeAll(ctx context.Context, m *topology.Member, k key, writes []write) error {
	done, total := 0, 0
	for _, w := range writes {
		total += len(w.items)
	}
	for _, w := range writes {
		if err := c.writeOne(ctx, m, k, w); err != nil && done == 0 {
			return err
		} else if err != nil { // not wrapped, since the batch has had an effect whatever the error
			return fmt.Errorf("after %d of %d keys: %s", done, total, err.Error())
		}
		done += len(w.items)
	}
	return nil
}

func (c *Client) writeOne(ctx context.Context, m *topology.Member, k key, w write) error {
	if w.needs != nil {
		if err := c.ensure(ctx, m, *w.needs); err != nil {
			return noEffect(err)
		}
	}
	if w.lookup != nil {
		id, err := c.edgeID(ctx, m, *w.lookup)
		if err != nil {
			return noEffect(err)
		}
		w.path += url.PathEscape(id)
	}
	switch err := c.send(ctx, m, w.call, nil); {
	case w.create != nil && missing(err):
		if err := c.send(ctx, m, *w.create, nil); !taken(err) {
			return err
		}
	// Labels and ends are made only once the Server says that they are missing.
	case w.items != nil && (undefinedLabel(err) || rejected(err, "Invalid vertex id")):
		if err := c.prepareFor(ctx, m, k, w); err != nil {
			return noEffect(err)
		}
	case w.awaitRemoval && err == nil:
		return poll(ctx, func() error {
			if err := c.send(ctx, m, get(w.path), nil); !missing(err) {
				return errors.Join(errors.New("the label is still there"), err)
			}
			return nil
		})
	default:
		return err
	}
	return c.send(ctx, m, w.call, nil)
}

func (c *Client) edgeID(ctx context.Context, m *topology.Member, lookup call) (string, error) {
	found, err := c.list(ctx, m, lookup, false)
	if err != nil {
		return "", err
	}
	if len(found) == 0 || unquote(found[0].ID) == nil {
		return "", errors.New("no such edge")
	}
	return *unquote(found[0].ID), nil
}

// prepareFor makes the labels of a write's items, and the ends of its edges.
func (c *Client) prepareFor(ctx context.Context, m *topology.Member, k key, w write) error {
	if err := c.ensureDataLabel(ctx, m, k); err != nil {
		return err
	}
	for names := range slices.Chunk(endsOf(k, w.items), maxBatch) {
		if err := c.send(ctx, m, endsCall(k, names), nil); err != nil {
			return err
		}
	}
	return nil
}

// ensureDataLabel lets one caller at a time make a label. Two Servers that made
// it at once would both succeed, and then disagree on its id.
func (c *Client) ensureDataLabel(ctx context.Context, m *topology.Member, k key) error {
	if err := c.makingLabel.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.makingLabel.Release(1)
	for _, d := range dataLabels(k) {
		if err := c.ensure(ctx, m, d); err != nil {
			return err
		}
	}
	return nil
}

// ensure makes a label and its properties, unless they are there.
func (c *Client) ensure(ctx context.Context, m *topology.Member, d definition) error {
	if err := c.send(ctx, m, get(d.path), nil); !missing(err) {
		return err
	}
	for _, creation := range d.calls {
		if err := c.send(ctx, m, creation, nil); err != nil && !taken(err) {
			return err
		}
	}
	return nil
}
