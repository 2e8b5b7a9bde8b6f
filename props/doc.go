// Package props is a property tree with FlightGear's paths, types, conversions
// and aliases. Everything in it is safe for concurrent use.
//
// A node is one of three kinds:
//
//   - A plain node is made by writing to it, and converts as FlightGear does.
//   - A declared node has a [Spec]. A setting refuses a bad value and keeps the
//     old one; an output refuses everyone but its owner.
//   - A field of a [Stream] is an output that shows the newest item, so that a
//     loop publishes all its values in one copy.
//
// Reading a value never waits. Changes reach a [Subscription] through a bounded
// queue, so a slow listener cannot hold up a writer.
//
// Package load fills a tree from files, the environment and flags.
package props
