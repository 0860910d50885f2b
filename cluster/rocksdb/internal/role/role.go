// Package role names the parts that a RocksDB node can play.
package role

// The roles. The primary's name is its role.
const (
	Primary   = "primary"
	Secondary = "secondary"
	Follower  = "follower"
	Reader    = "reader"
)
