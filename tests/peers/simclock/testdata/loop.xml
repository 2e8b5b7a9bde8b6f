<?xml version="1.0"?>
<PropertyList><generic>
 <output>
  <line_separator>newline</line_separator>
  <chunk><node>/fmu/p/level</node><type>double</type><format>%.17g</format></chunk>
 </output>
 <input>
  <line_separator>newline</line_separator>
  <chunk><node>/fmu/p/u</node><type>double</type></chunk>
 </input>
</generic></PropertyList>
