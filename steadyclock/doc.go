// Package steadyclock holds exact rates, the tick grid and the steady clock.
//
// Three clocks appear here, each with its own type:
//
//   - [Wall] is the host's calendar clock. It can be stepped at any moment.
//   - [Mono] is the host's monotonic clock. Its epoch means nothing, and on
//     most systems it stands still during a suspend.
//   - [Instant] is steady time: the wall clock taken once, then advanced by the
//     monotonic clock. Its epoch is the Unix epoch. A clock that is steered after
//     another machine advances with the raw clock instead: see [Clock.UseRaw].
//
// A [Grid] cuts steady time into ticks. It is arithmetic alone, so processes
// that agree on the time and the rate agree on every tick without talking.
//
// To run a loop on the grid, use package timemanager.
package steadyclock
