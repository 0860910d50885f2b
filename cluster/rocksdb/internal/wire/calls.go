package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
)

// A frame is the number of a call, the length of a message, and then the message.
const headerSize = 16

func appendFrame(data []byte, number uint64, m Message) []byte {
	start := len(data)
	data = Append(append(data, make([]byte, headerSize)...), m)
	binary.LittleEndian.PutUint64(data[start:], number)
	binary.LittleEndian.PutUint64(data[start+8:], uint64(len(data)-start-headerSize))
	return data
}

// readFrames gives each frame to take, until the connection ends.
func readFrames(conn io.Reader, take func(number uint64, message []byte)) error {
	in, header := bufio.NewReader(conn), make([]byte, headerSize)
	for {
		if _, err := io.ReadFull(in, header); err != nil {
			return err
		}
		message := make([]byte, binary.LittleEndian.Uint64(header[8:]))
		if _, err := io.ReadFull(in, message); err != nil {
			return err
		}
		take(binary.LittleEndian.Uint64(header), message)
	}
}

// Serve answers each call on a connection in a goroutine of its own, until the connection ends.
func Serve(conn net.Conn, answer func(request []byte) Message) {
	defer conn.Close()
	_ = readFrames(conn, func(number uint64, request []byte) {
		// One Write is never mixed with another. If it fails, the client has gone.
		go func() { _, _ = conn.Write(appendFrame(make([]byte, 0, 256), number, answer(request))) }()
	})
}

// Client is the calling end of a connection. It is safe for concurrent use.
type Client struct {
	conn net.Conn
	// queued wakes the goroutine that writes. A caller never writes, since a paused node reads nothing.
	queued chan struct{}

	mu      sync.Mutex
	unsent  []byte
	calls   uint64
	waiting map[uint64]call
	// ended is why the connection has ended, or nil.
	ended error
}

type call struct {
	over func()
	// answer is closed if there will be none.
	answer chan []byte
}

// NewClient takes over a connection. Its goroutines end when the connection does.
func NewClient(conn net.Conn) *Client {
	c := &Client{conn: conn, queued: make(chan struct{}, 1), waiting: map[uint64]call{}}
	go c.write()
	go c.read()
	return c
}

// Close ends the connection, and with it the calls that wait.
func (c *Client) Close() { c.conn.Close() }

// Call sends a request and fills in its reply, or gives up when ctx ends. over is called when the
// call itself ends: before Call returns, unless Call gave up. over must not wait for another call.
func (c *Client) Call(ctx context.Context, request, reply Message, over func()) error {
	pending := call{over, make(chan []byte, 1)}
	if err := c.queue(request, pending); err != nil {
		over()
		return err
	}
	select {
	case message, answered := <-pending.answer:
		if !answered {
			return c.ended
		}
		return Decode(message, reply)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *Client) queue(request Message, pending call) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil {
		return c.ended
	}
	c.calls++
	c.waiting[c.calls], c.unsent = pending, appendFrame(c.unsent, c.calls, request)
	select {
	case c.queued <- struct{}{}:
	default:
	}
	return nil
}

func (c *Client) write() {
	var frames []byte
	for range c.queued {
		c.mu.Lock()
		frames, c.unsent = c.unsent, frames[:0]
		c.mu.Unlock()
		if len(frames) > 0 {
			_, _ = c.conn.Write(frames) // If the connection has ended, read learns that too.
		}
	}
}

func (c *Client) read() {
	err := readFrames(c.conn, func(number uint64, message []byte) {
		c.mu.Lock()
		pending, found := c.waiting[number]
		delete(c.waiting, number)
		c.mu.Unlock()
		if found {
			pending.over()
			pending.answer <- message
		}
	})
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	c.mu.Lock()
	c.ended = err
	close(c.queued)
	c.mu.Unlock()
	for _, pending := range c.waiting {
		pending.over()
		close(pending.answer)
	}
}
