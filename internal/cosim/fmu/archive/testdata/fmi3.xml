<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="Tank" instantiationToken="{1}">
  <CoSimulation modelIdentifier="Tank" hasEventMode="1" fixedInternalStepSize="0.01"/>
  <ModelVariables>
    <UInt64 name="n" valueReference="1" causality="structuralParameter" start="2"/>
    <Float32 name="A" valueReference="2" causality="parameter" variability="tunable" start="1 2 3 4">
      <Dimension start="2"/>
      <Dimension valueReference="1"/>
      <Alias name="gains"/>
    </Float32>
    <String name="label" valueReference="3" causality="parameter"><Start value="two words"/></String>
    <Binary name="image" valueReference="4" causality="output"/>
    <Clock name="shutter" valueReference="5" causality="output" intervalVariability="triggered"/>
    <Clock name="sample" valueReference="7" causality="input" intervalVariability="constant" intervalDecimal="0.5"/>
    <Int32 name="shots" valueReference="6" causality="output" clocks="5"/>
  </ModelVariables>
</fmiModelDescription>
