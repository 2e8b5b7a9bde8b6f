# A rig of two members that needs only Go. From the top of the checkout:
#
#   go run ./cmd/fgtime up examples/pendulum --all
#
# Then open http://localhost:8080, and plot /pendulum/angle-deg.
version: 1
model-hz: 120
members:
  model:
    participants: 15600
    wait-for: 1
    prop: {/pendulum/torque-nm: 0.0}
    share: [/pendulum]
    programs:
      pendulum: {command: [go, run, ., "127.0.0.1:15600"], clock: machine}
  desk:
    http: 8080
