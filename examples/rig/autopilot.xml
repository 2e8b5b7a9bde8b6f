<?xml version="1.0"?>
<!-- The autopilot's datagrams: its sensors go out of the rig, and its commands come in. -->
<PropertyList>
  <generic>
    <output>
      <line_separator>newline</line_separator>
      <var_separator>,</var_separator>
      <chunk><node>/orientation/roll-deg</node><type>double</type><format>%.6f</format></chunk>
      <chunk><node>/orientation/pitch-deg</node><type>double</type><format>%.6f</format></chunk>
      <chunk><node>/orientation/heading-deg</node><type>double</type><format>%.6f</format></chunk>
      <chunk><node>/position/altitude-ft</node><type>double</type><format>%.6f</format></chunk>
      <chunk><node>/velocities/airspeed-kt</node><type>double</type><format>%.6f</format></chunk>
      <chunk><node>/autopilot/heading-deg</node><type>double</type><format>%.6f</format></chunk>
      <chunk><node>/autopilot/altitude-ft</node><type>double</type><format>%.6f</format></chunk>
    </output>
    <input>
      <line_separator>newline</line_separator>
      <var_separator>,</var_separator>
      <chunk><node>/controls/flight/aileron</node><type>double</type></chunk>
      <chunk><node>/controls/flight/elevator</node><type>double</type></chunk>
      <chunk><node>/controls/throttle</node><type>double</type></chunk>
    </input>
  </generic>
</PropertyList>
