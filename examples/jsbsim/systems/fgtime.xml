<?xml version="1.0"?>
<!-- JSBSim's socket prints 6 digits, which is up to 110 m of longitude. These functions give fgtime
     the digits that follow. They change nothing in the model. See docs/jsbsim.md. -->
<system name="fgtime">
  <channel name="fine position">
    <fcs_function name="fgtime/unused-latitude">
      <!-- A named function is worked out whenever it is read, so it is never a frame old. -->
      <function name="fgtime/fine/position/lat-geod-deg">
        <fraction><product><property>position/lat-geod-deg</property><value>100</value></product></fraction>
      </function>
    </fcs_function>
    <fcs_function name="fgtime/unused-longitude">
      <function name="fgtime/fine/position/long-gc-deg">
        <fraction><product><property>position/long-gc-deg</property><value>100</value></product></fraction>
      </function>
    </fcs_function>
    <fcs_function name="fgtime/unused-altitude">
      <function name="fgtime/fine/position/h-sl-ft">
        <fraction><product><property>position/h-sl-ft</property><value>0.01</value></product></fraction>
      </function>
    </fcs_function>
  </channel>
</system>
