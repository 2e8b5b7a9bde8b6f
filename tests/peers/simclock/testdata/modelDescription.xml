<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="Tank" guid="{1}">
 <CoSimulation modelIdentifier="Tank" canHandleVariableCommunicationStepSize="true"/>
 <ModelVariables>
  <ScalarVariable name="u" valueReference="0" causality="input"><Real start="0"/></ScalarVariable>
  <ScalarVariable name="level" valueReference="1" causality="output"><Real/></ScalarVariable>
 </ModelVariables>
 <ModelStructure><Outputs><Unknown index="2"/></Outputs></ModelStructure>
</fmiModelDescription>
