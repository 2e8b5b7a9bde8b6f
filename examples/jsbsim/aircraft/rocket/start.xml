<?xml version="1.0"?>
<initialize name="start">
  <altitude unit="FT">10000</altitude>
</initialize>
