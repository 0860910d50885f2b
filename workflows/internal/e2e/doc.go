// Package e2e tests package workflows from outside, on the real systems and on the in-memory one.
package e2e
