<?xml version="1.0"?>
<!-- 48 bytes a record: six doubles in the host's byte order, so that a block which
     receives one data type needs no unpacking. The input reads such records, in
     fgtime or in FlightGear. -->
<PropertyList>
 <generic>
  <output>
   <binary_mode>true</binary_mode>
   <byte_order>host</byte_order>
   <chunk><name>sequence, from 0</name><type>double</type><node>/sim/time/channel/sequence</node></chunk>
   <chunk><name>tick</name><type>double</type><node>/sim/time/grid/tick</node></chunk>
   <chunk><name>grid time, Unix s</name><type>double</type><factor>1e-9</factor><node>/sim/time/grid/instant-ns</node></chunk>
   <chunk><name>sim time, s</name><type>double</type><node>/sim/time/elapsed-sec</node></chunk>
   <chunk><name>dt since the last record, s</name><type>double</type><node>/sim/time/channel/dt-sec</node></chunk>
   <chunk><name>paused, 0 or 1</name><type>double</type><node>/sim/time/grid/paused</node></chunk>
  </output>
  <input>
   <binary_mode>true</binary_mode>
   <byte_order>host</byte_order>
   <chunk><type>double</type><node>/stamp/sequence</node></chunk>
   <chunk><type>double</type><node>/stamp/tick</node></chunk>
   <chunk><type>double</type><node>/stamp/grid-sec</node></chunk>
   <chunk><type>double</type><node>/stamp/sim-sec</node></chunk>
   <chunk><type>double</type><node>/stamp/dt-sec</node></chunk>
   <chunk><type>double</type><node>/stamp/paused</node></chunk>
  </input>
 </generic>
</PropertyList>
