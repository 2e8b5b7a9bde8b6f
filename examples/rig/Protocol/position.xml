<?xml version="1.0"?>
<!-- The model's position, for the views. fgtime reads the output half, and FlightGear the input half. -->
<PropertyList>
  <generic>
    <output>
      <line_separator>newline</line_separator>
      <var_separator>,</var_separator>
      <chunk><node>/position/latitude-deg</node><type>double</type><format>%.9f</format></chunk>
      <chunk><node>/position/longitude-deg</node><type>double</type><format>%.9f</format></chunk>
      <chunk><node>/position/altitude-ft</node><type>double</type><format>%.4f</format></chunk>
    </output>
    <input>
      <line_separator>newline</line_separator>
      <var_separator>,</var_separator>
      <chunk><node>/position/latitude-deg</node><type>double</type></chunk>
      <chunk><node>/position/longitude-deg</node><type>double</type></chunk>
      <chunk><node>/position/altitude-ft</node><type>double</type></chunk>
    </input>
  </generic>
</PropertyList>
