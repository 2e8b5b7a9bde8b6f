"""Does what participant.c does."""

import sys

import fgtime

try:
    with fgtime.Participant(sys.argv[1], "t", period=2, inputs=["/n", "/s"], outputs=["/a", "/b", "/c", "/d"]) as p:
        print("joined", int(p.dt * 1000), ",".join(p.unset))
        for event in p:
            if isinstance(event, fgtime.Reset):
                print("reset", event.run, int(event.sim * 1000))
                continue
            print("step", event.step, int(event.sim * 1000), int(event.dt * 1000), event.tick, event.grid_ns)
            p.done(event.inputs[0] / 2, event.inputs[1], True, None)
        print("end", p.end_step)
except (ValueError, fgtime.ParticipantError) as error:
    print(error)
