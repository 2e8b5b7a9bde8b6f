<?xml version="1.0"?>
<!-- Level flight towards Keflavik, whose scenery comes with FlightGear. -->
<initialize name="cruise">
  <latitude unit="DEG">63.84</latitude>
  <longitude unit="DEG">-22.85</longitude>
  <altitude unit="FT">3000</altitude>
  <vt unit="KTS">120</vt>
  <psi unit="DEG">90</psi>
  <alpha unit="DEG">1.5</alpha>
</initialize>
