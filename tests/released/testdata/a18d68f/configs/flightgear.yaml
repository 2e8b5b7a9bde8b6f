# An aircraft that FlightGear on this machine sees in real time. Start that with:
#   fgfs --aircraft=ufo --lat=0 --lon=-30 --altitude=5000 --callsign=FGFS \
#     --multiplay=in,10,127.0.0.1,5000 --multiplay=out,10,127.0.0.1,5001 \
#     --prop:bool:/sim/multiplay/lag/master=true --prop:bool:/sim/multiplay/lag/apply-close=true
sim:
  multiplay:
    callsign: FGTIME               # up to 7 characters
  time:
    multiplay:
      link:
        - out,10,127.0.0.1,5000    # one for each peer
        - in,10,127.0.0.1,5001     # 0.0.0.0 hears other machines too
      # follow: FGFS               # takes that aircraft's MP clock as ours

# Parked 110 m north of FlightGear. A generic input, JSBSim or a client can move it.
position:
  latitude-deg: 0.001
  longitude-deg: -30.0
  altitude-ft: 5000.0
orientation:
  heading-deg: 90.0
