<?xml version="1.0"?>
<!-- JSBSim's socket prints 6 digits, which is up to 110 m of longitude. These functions give fgtime
     the digits that follow. They change nothing in the model. See docs/jsbsim.md. -->
<system name="fgtime">
  <channel name="fine position">
    <!-- A named function is worked out whenever it is read, so it is never a frame old. -->
    <fcs_function name="fgtime/unused/lat-geod-deg"><function name="fgtime/fine/position/lat-geod-deg">
      <fraction><product><property>position/lat-geod-deg</property><value>100</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/lat-gc-deg"><function name="fgtime/fine/position/lat-gc-deg">
      <fraction><product><property>position/lat-gc-deg</property><value>100</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/long-gc-deg"><function name="fgtime/fine/position/long-gc-deg">
      <fraction><product><property>position/long-gc-deg</property><value>100</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/lat-geod-rad"><function name="fgtime/fine/position/lat-geod-rad">
      <fraction><product><property>position/lat-geod-rad</property><value>10000</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/lat-gc-rad"><function name="fgtime/fine/position/lat-gc-rad">
      <fraction><product><property>position/lat-gc-rad</property><value>10000</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/long-gc-rad"><function name="fgtime/fine/position/long-gc-rad">
      <fraction><product><property>position/long-gc-rad</property><value>10000</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/vrp-gc-latitude_deg"><function name="fgtime/fine/position/vrp-gc-latitude_deg">
      <fraction><product><property>position/vrp-gc-latitude_deg</property><value>100</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/vrp-longitude_deg"><function name="fgtime/fine/position/vrp-longitude_deg">
      <fraction><product><property>position/vrp-longitude_deg</property><value>100</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/h-sl-ft"><function name="fgtime/fine/position/h-sl-ft">
      <fraction><product><property>position/h-sl-ft</property><value>0.01</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/h-sl-meters"><function name="fgtime/fine/position/h-sl-meters">
      <fraction><product><property>position/h-sl-meters</property><value>0.01</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/geod-alt-ft"><function name="fgtime/fine/position/geod-alt-ft">
      <fraction><product><property>position/geod-alt-ft</property><value>0.01</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/ecef-x-ft"><function name="fgtime/fine/position/ecef-x-ft">
      <fraction><product><property>position/ecef-x-ft</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/ecef-y-ft"><function name="fgtime/fine/position/ecef-y-ft">
      <fraction><product><property>position/ecef-y-ft</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/ecef-z-ft"><function name="fgtime/fine/position/ecef-z-ft">
      <fraction><product><property>position/ecef-z-ft</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/eci-x-ft"><function name="fgtime/fine/position/eci-x-ft">
      <fraction><product><property>position/eci-x-ft</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/eci-y-ft"><function name="fgtime/fine/position/eci-y-ft">
      <fraction><product><property>position/eci-y-ft</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/eci-z-ft"><function name="fgtime/fine/position/eci-z-ft">
      <fraction><product><property>position/eci-z-ft</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/radius-to-vehicle-ft"><function name="fgtime/fine/position/radius-to-vehicle-ft">
      <fraction><product><property>position/radius-to-vehicle-ft</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/vrp-radius-ft"><function name="fgtime/fine/position/vrp-radius-ft">
      <fraction><product><property>position/vrp-radius-ft</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/h-agl-ft"><function name="fgtime/fine/position/h-agl-ft">
      <fraction><product><property>position/h-agl-ft</property><value>0.01</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/terrain-elevation-asl-ft"><function name="fgtime/fine/position/terrain-elevation-asl-ft">
      <fraction><product><property>position/terrain-elevation-asl-ft</property><value>0.01</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/geod-alt-km"><function name="fgtime/fine/position/geod-alt-km">
      <fraction><product><property>position/geod-alt-km</property><value>10</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/h-agl-km"><function name="fgtime/fine/position/h-agl-km">
      <fraction><product><property>position/h-agl-km</property><value>10</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/distance-from-start-lat-mt"><function name="fgtime/fine/position/distance-from-start-lat-mt">
      <fraction><product><property>position/distance-from-start-lat-mt</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/distance-from-start-lon-mt"><function name="fgtime/fine/position/distance-from-start-lon-mt">
      <fraction><product><property>position/distance-from-start-lon-mt</property><value>0.001</value></product></fraction>
    </function></fcs_function>
    <fcs_function name="fgtime/unused/distance-from-start-mag-mt"><function name="fgtime/fine/position/distance-from-start-mag-mt">
      <fraction><product><property>position/distance-from-start-mag-mt</property><value>0.001</value></product></fraction>
    </function></fcs_function>
  </channel>
</system>
