# A rig of two members that needs only Go. From the top of the checkout:
#
#   go run ./cmd/fgtime up examples/pendulum/rig.yaml --all
#
# Then open http://localhost:8080, and look at /pendulum under Properties.
version: 1
model-hz: 120
members:
  model:
    http: 8080
    participants: 15600
    wait-for: 1
    prop: {/pendulum/torque-nm: 0.0}
    programs:
      pendulum: {command: [go, run, ., "127.0.0.1:15600"], clock: machine}
  desk:
    throttle-hz: 30
