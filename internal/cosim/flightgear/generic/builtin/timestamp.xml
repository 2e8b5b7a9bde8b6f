<?xml version="1.0"?>
<!-- One line a record: sequence,tick,grid_ns,sim_sec,dt_sec,paused
     The input reads such lines, in fgtime or in FlightGear. -->
<PropertyList>
 <generic>
  <output>
   <var_separator>,</var_separator>
   <line_separator>newline</line_separator>
   <chunk><name>sequence, from 0</name><type>long</type><node>/sim/time/channel/sequence</node></chunk>
   <chunk><name>tick</name><type>long</type><node>/sim/time/grid/tick</node></chunk>
   <chunk><name>grid time, Unix ns</name><type>long</type><node>/sim/time/grid/instant-ns</node></chunk>
   <chunk><name>sim time, s</name><type>double</type><format>%.9f</format><node>/sim/time/elapsed-sec</node></chunk>
   <chunk><name>dt since the last record, s</name><type>double</type><format>%.9f</format><node>/sim/time/channel/dt-sec</node></chunk>
   <chunk><name>paused, 0 or 1</name><type>bool</type><node>/sim/time/grid/paused</node></chunk>
  </output>
  <input>
   <var_separator>,</var_separator>
   <line_separator>newline</line_separator>
   <chunk><type>double</type><node>/stamp/sequence</node></chunk>
   <chunk><type>double</type><node>/stamp/tick</node></chunk>
   <chunk><type>double</type><factor>1e-9</factor><node>/stamp/grid-sec</node></chunk>
   <chunk><type>double</type><node>/stamp/sim-sec</node></chunk>
   <chunk><type>double</type><node>/stamp/dt-sec</node></chunk>
   <chunk><type>bool</type><node>/stamp/paused</node></chunk>
  </input>
 </generic>
</PropertyList>
