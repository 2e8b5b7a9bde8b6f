<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="Tank" guid="{1}">
  <ModelExchange modelIdentifier="TankME"/>
  <CoSimulation modelIdentifier="Tank" canHandleVariableCommunicationStepSize="false"/>
  <UnitDefinitions>
    <Unit name="°C"><BaseUnit K="1" offset="273.15"/></Unit>
    <Unit name="furlong"/>
  </UnitDefinitions>
  <LogCategories><Category name="logStatusError"/></LogCategories>
  <TypeDefinitions>
    <SimpleType name="Warmth"><Real unit="°C" min="-273.15"/></SimpleType>
    <SimpleType name="Valve">
      <Enumeration><Item name="shut" value="1"/><Item name="open" value="2"/></Enumeration>
    </SimpleType>
  </TypeDefinitions>
  <DefaultExperiment startTime="20" stopTime="INF" stepSize="0.01" tolerance="1e-06"/>
  <ModelVariables>
    <ScalarVariable name="water.T" valueReference="4294967295" description="Température">
      <Real declaredType="Warmth" start="20"/>
      <Annotations><Tool name="any"><Item value="not ours"/></Tool></Annotations>
    </ScalarVariable>
    <ScalarVariable name="valve" valueReference="1" causality="input" variability="discrete">
      <Enumeration declaredType="Valve" start="1"/>
    </ScalarVariable>
    <ScalarVariable name="label" valueReference="1" causality="parameter" variability="fixed">
      <String start="two words"/>
    </ScalarVariable>
  </ModelVariables>
</fmiModelDescription>
